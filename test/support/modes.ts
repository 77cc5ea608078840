import { join } from 'node:path'
import { tempDir } from './names.ts'
import { batchName, startConcur } from './plugin.ts'
import type { Result, Running, RunOptions } from './process.ts'

/** Where batches run: in the cluster, or in the plugin's process with a state folder of the test's own. */
export interface Mode {
  stateDir: string
  start(args: string[]): Running
  run(args: string[]): Promise<Result>
  /** A confirmed action that prints its Batch. */
  act(args: string[], name?: string): Promise<Result>
}

function mode(flags: string[], env: RunOptions['env']): Mode {
  const stateDir = env?.CONCUR_STATE_DIR ?? join(tempDir(), 'state')
  function start(args: string[]): Running {
    const end = args.includes('--') ? args.indexOf('--') : args.length
    const words = [...args.slice(0, end), ...flags, ...args.slice(end)]
    return startConcur(words, { env: { ...env, CONCUR_STATE_DIR: stateDir } })
  }
  return {
    stateDir,
    start,
    run: (args) => start(args).done,
    act: (args, name = batchName()) => start([...args, '--name', name, '--yes', '-o', 'json']).done,
  }
}

export const inCluster = (env?: RunOptions['env']): Mode => mode([], env)
export const inProcess = (env?: RunOptions['env']): Mode => mode(['--in-process'], env)

/** Runs the body in both modes at once. Neither is left running when the other fails. */
export async function inBothModes(body: (mode: Mode) => Promise<void>): Promise<void> {
  const [cluster, local] = await Promise.allSettled([body(inCluster()), body(inProcess())])
  for (const [where, result] of Object.entries({ 'in the cluster': cluster, 'in process': local })) {
    if (result.status === 'fulfilled') continue
    throw Object.assign(result.reason, { message: `${where}: ${result.reason.message}` })
  }
}
