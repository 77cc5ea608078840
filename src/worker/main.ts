import { writeFileSync } from 'node:fs'
import type { Attempt } from '../api/names.ts'
import { connectInCluster } from '../kube/in-cluster.ts'
import { RecordError } from '../records/codec.ts'
import { INPUT_CHECK } from '../records/input.ts'
import { clusterStore } from '../store/cluster-store.ts'
import { runAttempt } from './attempt.ts'
import { checkMountedInput } from './check-input.ts'
import { keepHeapSmall } from './heap.ts'

const TERMINATION_LOG = '/dev/termination-log'

/** The process in a Job. Its one argument is the attempt, as JSON, unless it only checks the input of `run`. */
export async function main([argument = '', ...rest]: string[]): Promise<number> {
  if (argument === INPUT_CHECK.name) return checkInput(rest)
  const stop = new AbortController()
  for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, () => stop.abort())
  try {
    const attempt = JSON.parse(argument) as Attempt
    log({
      msg: 'started',
      batch: attempt.batch.name,
      task: attempt.task,
      round: attempt.round,
      attempt: attempt.attempt,
    })
    const kube = connectInCluster()
    keepHeapSmall()
    const result = await runAttempt({ kube, store: clusterStore(kube), attempt, signal: stop.signal })
    log({ msg: result?.state ?? 'no longer wanted', ...result?.counts, causes: result?.causes, error: result?.error })
    return 0
  } catch (error) {
    const { message, stack } = error as Error
    log({ level: 'error', msg: message, stack })
    // The coordinator shows this as what blocks the batch.
    writeFileSync(TERMINATION_LOG, message)
    return 1
  }
}

function checkInput([folder = '', secret = '', digest = '']: string[]): number {
  try {
    checkMountedInput(folder, secret, digest)
    return 0
  } catch (error) {
    writeFileSync(TERMINATION_LOG, (error as Error).message)
    return error instanceof RecordError ? INPUT_CHECK.exitCode : 1
  }
}

function log(fields: object): void {
  console.log(JSON.stringify({ level: 'info', time: new Date().toISOString(), ...fields }))
}
