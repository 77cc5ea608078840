import type { ContainerExecutor } from '../actions/definition.ts'
import type { Problem, Task } from '../api/status.ts'
import type { Exit } from './launcher.ts'

export type RunVerdict = 'again' | 'retry' | { failure?: Problem }

/** What the end of a user's container means. Running it again after a disruption spends no retry. */
export function runVerdict({ retries }: ContainerExecutor, task: Task, exit: Exit | undefined): RunVerdict {
  if (!exit || (exit.disrupted && !exit.timedOut)) return 'again'
  if (exit.code === 0 && !exit.timedOut) return {}
  if ((task.retries ?? 0) < retries) return 'retry'
  if (exit.timedOut)
    return { failure: { reason: 'TargetTimeout', message: 'the command did not end in time, and was stopped' } }
  return { failure: { reason: 'CommandFailed', message: exit.message } }
}
