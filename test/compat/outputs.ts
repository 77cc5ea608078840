import { api } from '../support/api.ts'
import { inCluster, inProcess, type Mode } from '../support/modes.ts'
import { tempFile } from '../support/names.ts'
import { createNamespace } from '../support/objects.ts'
import { concur } from '../support/plugin.ts'
import type { Json, Result } from '../support/process.ts'
import { createTallies, tallyName } from '../support/tallies.ts'

/** The API server's own bookkeeping, and the part of the status that is documented as the engine's own. */
const UNPROMISED = /\.(metadata\.managedFields|status\.work)$/

function describeShape(value: Json, path = ''): string[] {
  if (UNPROMISED.test(path)) return []
  if (Array.isArray(value)) return [`${path || '.'} array`, ...value.flatMap((one) => describeShape(one, `${path}[]`))]
  if (value === null || typeof value !== 'object') return [`${path} ${value === null ? 'null' : typeof value}`]
  return Object.entries(value).flatMap(([key, inner]) => describeShape(inner, `${path}.${key}`))
}

/** The exit code, and the type of each field that was printed as JSON. */
function describeResult(title: string, { code, stdout }: Result): string[] {
  const shape = /^[[{]/.test(stdout) ? describeShape(JSON.parse(stdout)) : []
  const name = /^batch\.concur\.dev\/\S+\n$/.test(stdout) ? ['batch.concur.dev/NAME'] : []
  const printed = [...new Set([...shape, ...name])].sort()
  return [`${title}: exits ${code}`, ...printed.map((line) => `${title}: prints ${line}`)]
}

async function describeBatchCommands(where: 'in the cluster' | 'in process', mode: Mode): Promise<string[]> {
  const namespace = await createNamespace('outputs')
  const tallies = await createTallies(2, { namespace, shape: (index) => index === 1 && { spec: {} } })
  const home = where === 'in the cluster' ? ['--batch-namespace', namespace] : []
  const lines: string[] = []
  const note = (title: string, result: Result): unknown => lines.push(...describeResult(`${title}, ${where}`, result))
  const run = async (title: string, ...args: string[]): Promise<unknown> =>
    note(title, await mode.run([...args, ...home]))

  const label = ['label', tallies.resource, `-n${namespace}`, '--all', 'team=a']
  await run('an unknown flag', ...label, '--no-such-flag')
  await run('an action with no --yes', ...label)
  await run('too many targets', ...label, '--max-targets=1', '-y')
  await run('an action with no rights', ...label, '--as', 'nobody', '-y')
  await run('a server dry run', ...label, '--dry-run=server', '-y', '-ojson')
  await run('status of no batch', 'status', 'absent')

  await run('an action that pauses', ...label, '--name', 'label', '--canary', '1', '-y', '-ojson')
  await run('set', 'set', 'label', '--qps', '50', '-ojson')
  if (where === 'in the cluster') {
    await run('pause', 'pause', 'label', '-ojson')
    await run('wait for a paused batch', 'wait', 'label', '-ojson')
  }
  await run('resume', 'resume', 'label', '-ojson')
  await run('status -o name', 'status', 'label', '-o', 'name')
  await run('list', 'list', '-ojson')
  await run('another request under a name', ...label, 'other=b', '--name', 'label', '-y')
  await run('undo', 'undo', 'label', '--name', 'undo', '-y', '-ojson')

  await run('an action that fails', ...tallies.markArgs('patch', '--max-failures', '100%'))
  await run('status of a failed batch', 'status', 'patch', '-ojson')
  await run('failures', 'failures', 'patch', '-ojson')
  await api.patch(`${tallies.path}/${tallyName(1)}`, { spec: { marks: [] } })
  await run('retry', 'retry', 'patch', '-ojson')

  // Nothing gives this object the condition, so the batch cannot end.
  const manifest = { apiVersion: `${tallies.group}/v1`, kind: 'Tally', metadata: { name: 'endless', namespace } }
  const file = tempFile('endless.json', JSON.stringify(manifest))
  const create = ['create', '-f', file, '--for', 'condition=Ready', '--name', 'endless', '-y']
  await run('an action that times out', ...create, '--timeout', '1s')
  if (where === 'in the cluster') await run('--detach', ...create, '--detach')
  const following = mode.start(['resume', 'endless', ...home])
  await following.printed(/Running/)
  note('an interrupt', await following.kill('SIGINT'))
  await run('cancel', 'cancel', 'endless', '-y', '-o', 'name')
  if (where === 'in the cluster') await run('wait for a cancelled batch', 'wait', 'endless', '-ojson')
  await run('remove', 'remove', 'label', 'undo', 'patch', 'endless', '-y')
  return lines
}

async function describeOtherCommands(): Promise<string[]> {
  const namespace = await createNamespace('outputs')
  const exported = ['annotate', 'configmaps', '-n', namespace, '--all', 'a=b', '--name', 'exported']
  return [
    ...describeResult('an unknown command', await concur(['no-such-command'])),
    ...describeResult('an export', await concur([...exported, '--dry-run=client', '-ojson'])),
    ...describeResult('version', await concur(['version', '-ojson'])),
    ...describeResult('check', await concur(['check', '-n', namespace, '-ojson'])),
    ...describeResult('a check that fails', await concur(['check', '-n', namespace, '--as', 'nobody', '-ojson'])),
  ]
}

/** Uses the plugin on the PATH as a script would, and returns a line for each exit code and each field of its JSON. */
export async function describeOutputs(): Promise<string[]> {
  const parts = await Promise.all([
    describeBatchCommands('in the cluster', inCluster()),
    describeBatchCommands('in process', inProcess()),
    describeOtherCommands(),
  ])
  return parts.flat()
}
