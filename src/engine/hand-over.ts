// `run` starts a Job for each target, so the time from one command's end to the next one's start sets its speed.

import { userContainer } from '../actions/policy.ts'
import type { Batch } from '../api/batch.ts'
import { pageNumber } from '../api/names.ts'
import type { BatchSpec } from '../api/spec.ts'
import type { BatchSnapshot } from './batch-snapshot.ts'
import { isPast } from './batch-snapshot.ts'
import type { Job } from './launcher.ts'

const MAX_AHEAD = 10

/** How many tasks beyond the cap get a suspended Job, so that a free slot needs only the ledger and the release. */
export function tasksAhead(spec: BatchSpec): number {
  return userContainer(spec) ? Math.min(spec.maxParallel, MAX_AHEAD) : 0
}

/** Whether a command has ended in a way that cannot count as a failure. Undefined until then, or if it must run again. */
function endedWell({ spec }: Batch, { task, exit, unconfirmedCode }: Job): boolean | undefined {
  const code = exit?.code ?? unconfirmedCode
  if (!userContainer(spec) || pageNumber(task) === undefined || code === undefined) return undefined
  if (exit?.timedOut) return false
  return exit?.disrupted ? undefined : code === 0
}

/** Such a Job does no more work, so its slot need not wait for its result to be confirmed and recorded. */
export function givesWay(batch: Batch, job: Job | undefined): boolean {
  return Boolean(job && endedWell(batch, job))
}

/** A failure that is yet to be counted may spend the budget, so a quicker success must not start new work past it. */
export function hasUncountedFailure({ batch, jobs }: BatchSnapshot): boolean {
  return jobs.some((job) => endedWell(batch, job) === false && !isPast(batch.status.work, job))
}
