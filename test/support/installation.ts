// For tests that replace the installation, and so have the cluster to themselves.
import * as assert from 'uvu/assert'
import { concurExits } from './batches.ts'
import { cluster } from './cluster.ts'
import { batchName, concur } from './plugin.ts'
import { watchPods } from './pods.ts'
import { mustRun } from './process.ts'
import { createTallies } from './tallies.ts'

export const pathWithTools = async (): Promise<string> => `${(await cluster('tools')).trim()}:${process.env.PATH}`

export async function helm(...args: string[]): Promise<string> {
  return mustRun('helm', args, { env: { PATH: await pathWithTools() } })
}

export async function uninstall(): Promise<void> {
  const { code, stderr } = await concur(['uninstall', '--yes'])
  assert.is(code, 0, stderr)
}

/** Runs a batch that marks two objects, and resolves to the pod of its worker. */
export async function runBatch(namespace = 'concur') {
  const [tallies, name] = [await createTallies(2), batchName('installed', namespace)]
  const witness = await watchPods(name)
  await concurExits(0, tallies.markArgs(name, '--batch-namespace', namespace))
  assert.equal(await tallies.marks(), { 1: 2 })
  return witness.pods[0]
}
