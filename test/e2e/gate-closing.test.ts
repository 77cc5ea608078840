import * as assert from 'uvu/assert'
import { api } from '../support/api.ts'
import { startAudit } from '../support/audit.ts'
import { editSpec } from '../support/batches.ts'
import { createTargets, namesMatching } from '../support/config-maps.ts'
import { eventually } from '../support/eventually.ts'
import { inBothModes, inCluster, inProcess, type Mode } from '../support/modes.ts'
import { tempFile } from '../support/names.ts'
import { createNamespace } from '../support/objects.ts'
import { batchName } from '../support/plugin.ts'
import { suite } from '../support/suite.ts'
import { createUser } from '../support/users.ts'

const test = suite('a gate or window that closes in mid-run')

const COUNT = 240
const QPS = 8
/** A second's worth at the batch's rate, and the requests in flight. A slow machine sends fewer, never more. */
const MAX_LATE_WRITES = QPS + 4
const FREEZE = ['--gate', 'cm/freeze --for delete']

const configMaps = (namespace) => `/api/v1/namespaces/${namespace}/configmaps`
const declareFreeze = (namespace) => api.create(configMaps(namespace), { metadata: { name: 'freeze' } })

async function namespaceWithTargets(count = COUNT) {
  const namespace = await createNamespace('closing')
  await createTargets(namespace, count)
  return namespace
}

/** Deletes the targets, and calls `close` once that is under way. Asserts that the deletions stop in time. */
async function closeInMidRun(
  mode: Mode,
  namespace: string,
  flags: string[],
  close: (name: string) => Promise<unknown>,
) {
  const [name, audit] = [batchName('closing'), startAudit()]
  const pace = ['--qps', String(QPS), '--concurrency', '4', '--page-size', String(COUNT), '--wait=false']
  const run = mode.start(['delete', 'cm', '-l', 'target', '-n', namespace, ...pace, ...flags, '--name', name, '--yes'])
  const left = async () => (await namesMatching(namespace, 'target')).length
  await eventually('the first deletions', async () => (await left()) <= COUNT - 3)
  await close(name)
  const closedAt = Date.now()
  await run.printed(/Blocked: (GateClosed|OutsideWindow)/)

  const deletions = await audit.writes({ namespace, resource: 'configmaps', verb: 'delete' })
  const late = deletions.filter(({ time }) => time > closedAt)
  assert.ok(late.length <= MAX_LATE_WRITES, `${late.length} deletions began after it closed`)
  // Only a write that was already on its way can arrive this late, however slow the machine.
  assert.ok(late.filter(({ time }) => time > closedAt + 1000).length <= 4)
  assert.ok((await left()) > 0)
  await run.kill('SIGINT')
}

test("a freeze in the command's namespace is watched, and stops the deletions at once", () =>
  inBothModes(async (mode) => {
    const [namespace, audit] = [await namespaceWithTargets(), startAudit()]

    await closeInMidRun(mode, namespace, FREEZE, () => declareFreeze(namespace))

    const isWatch = ({ verb, code, uri }) => verb === 'watch' && code === 200 && /metadata.name%3Dfreeze/.test(uri)
    await eventually('the watch of the gate to be logged', async () =>
      (await audit.requests({ namespace })).some(isWatch),
    )
  }))

test('an account that may read the gate, but not watch it, stops in time too', async () => {
  const [namespace, ops] = await Promise.all([namespaceWithTargets(), createNamespace('ops')])
  const { env } = await createUser([
    { namespace, clusterRole: 'edit' },
    { namespace: ops, rules: [{ apiGroups: [''], resources: ['configmaps'], verbs: ['get'] }] },
  ])
  const gate = ['--gate', `cm/freeze -n ${ops} --for delete`]

  await closeInMidRun(inProcess(env), namespace, gate, () => declareFreeze(ops))
})

test('a gate closes when the last object that it selects is deleted', async () => {
  const namespace = await namespaceWithTargets()
  await api.create(configMaps(namespace), { metadata: { name: 'permit', labels: { permit: 'yes' } } })
  const gate = ['--gate', `cm -l permit -n ${namespace} --for create`]

  await closeInMidRun(inProcess(), namespace, gate, () => api.delete(`${configMaps(namespace)}/permit`))
})

test('a window that is closed stops the deletions at once', async () => {
  const namespace = await namespaceWithTargets()
  const later = `${new Date(Date.now() + 3 * 86_400_000).toUTCString().slice(0, 3)} 10:00-11:00 UTC`

  await closeInMidRun(inCluster(), namespace, [], (name) => editSpec(name, { windows: [later] }))
})

test('a gate whose namespace would be a guess is refused', async () => {
  const [shop, other] = await Promise.all([namespaceWithTargets(1), createNamespace('other')])
  const label = (...flags) => inProcess().act(['label', 'cm', '-l', 'target', 'done=yes', ...flags])
  const metadata = { name: 'new', namespace: shop, labels: { done: 'yes' } }
  const manifest = { apiVersion: 'v1', kind: 'ConfigMap', metadata }
  const both = ['-n', shop, '-n', other]

  const refused = await Promise.all([
    label(...both, ...FREEZE),
    label('-A', '--field-selector', `metadata.namespace=${shop}`, ...FREEZE),
    inProcess().act(['apply', '-f', tempFile('new.json', JSON.stringify(manifest)), ...FREEZE]),
  ])

  for (const { code, stderr } of refused) {
    assert.is(code, 2)
    assert.match(stderr, 'names no namespace')
  }
  assert.equal(await namesMatching(shop, 'done'), [])
  assert.is((await label(...both, '--gate', `namespace/${other} --for create`)).code, 0)
})

test.run()
