import { userContainer } from '../actions/policy.ts'
import type { Attempt } from '../api/names.ts'
import type { Task, Work } from '../api/status.ts'
import { isStopping } from './accounts.ts'
import type { BatchSnapshot } from './batch-snapshot.ts'
import { currentAttempt, findLaunch, isAlive, isPast, isSameAttempt } from './batch-snapshot.ts'
import { hasUncountedFailure, tasksAhead } from './hand-over.ts'
import type { Job } from './launcher.ts'
import type { Step } from './steps.ts'

const KEPT = { succeeded: 3, failed: 5 }
/** The log of a `run` Job is its output. */
const KEPT_FOR_RUN = { succeeded: 50, failed: 50 }
/** While others wait, a Job that is known to be in trouble does not get its full time. */
const TROUBLED_START_MS = 5000
const MAX_PULL_MS = 30 * 60_000

/** The attempts that should have a Job. */
export interface Wanted {
  /** Within the batch's cap, in order. */
  due: Attempt[]
  /** Next in line. Their Jobs stay suspended. */
  ahead: Attempt[]
}

/** Only a task that the stored status has can be wanted, or a crash could orphan its Job. */
export function wantedAttempts(snapshot: BatchSnapshot, next: Work): Wanted {
  const { batch, now } = snapshot
  const stored = batch.status.work
  if (!stored || isStopping(batch.spec, next)) return { due: [], ahead: [] }
  const attempts = stored.tasks.map((task) => currentAttempt(batch, stored, task))
  const startable = (tasks: Task[]): Attempt[] =>
    tasks
      .filter(({ state, notBefore }) => state === 'Waiting' && !(notBefore && Date.parse(notBefore) > now))
      .map((task) => currentAttempt(batch, next, task))
      .filter((attempt) => attempts.some((one) => isSameAttempt(one, attempt)))
  // After the cap was lowered, those that may have an object in progress come first.
  const rank = ({ since, awaiting }: Task): number => (awaiting ? 0 : since ? 1 : 2)
  const line = next.tasks.filter(({ state }) => state !== 'Ending').sort((a, b) => rank(a) - rank(b))
  const cap = batch.spec.maxParallel
  return {
    due: hasUncountedFailure(snapshot) ? [] : startable(line.slice(0, cap)),
    ahead: startable(line.slice(cap, cap + tasksAhead(batch.spec))),
  }
}

export function jobSteps(snapshot: BatchSnapshot, next: Work, { due, ahead }: Wanted): Step[] {
  const { batch, jobs, slots } = snapshot
  const ref = batch.metadata
  const doomed = new Set([...jobs.filter((job) => mustStop(snapshot, next, job)), ...surplus(snapshot, ahead)])
  const admitted = (job: Job): boolean => slots.some((slot) => slot.job === job.uid)
  const lacksJob = (attempt: Attempt): boolean =>
    !jobs.some((job) => isSameAttempt(job, attempt)) && !findLaunch(snapshot, attempt)
  const missing = due.filter(lacksJob)
  return [
    ...(missing.length ? missing : ahead.filter(lacksJob)).map(
      (attempt): Step => ({ kind: 'createJob', batch: ref, attempt, of: batch, ahead: !missing.length }),
    ),
    ...jobs
      .filter((job) => job.state === 'suspended' && admitted(job) && !job.deleting && !doomed.has(job))
      .map((job): Step => ({ kind: 'release', batch: ref, job })),
    ...[...doomed].filter((job) => !job.deleting).map((job): Step => ({ kind: 'deleteJob', batch: ref, job })),
  ]
}

function mustStop({ batch, slots, now, limits, freeSlots }: BatchSnapshot, next: Work, job: Job): boolean {
  const slot = slots.find((one) => one.job === job.uid)
  if (isPast(batch.status.work, job)) return (isAlive(job) && !job.confirming) || Boolean(job.lingering)
  // With no slot to confirm its end by, it must go before its attempt can be made again.
  if (job.state === 'lost') return !slot
  if (job.state === 'ended') return false
  if (batch.spec.cancelled || job.startedByOther) return true
  if (job.state === 'running') return false
  if (isStopping(batch.spec, next) && (job.state === 'suspended' || job.trouble)) return true
  const patience = job.pulling
    ? MAX_PULL_MS
    : job.trouble && !freeSlots
      ? Math.min(TROUBLED_START_MS, limits.startMs)
      : limits.startMs
  return slot !== undefined && now - slot.admittedAt > patience
}

function surplus({ batch, jobs, failures }: BatchSnapshot, ahead: Attempt[]): Job[] {
  const finished = jobs.filter((job) => !isAlive(job) && !job.deleting && isPast(batch.status.work, job))
  // Jobs that are kept for their logs, or made early, must not use up the quota that the next one needs.
  if (failures.some(({ kind, message }) => kind === 'createJob' && /exceeded quota/.test(message))) {
    return [
      ...finished,
      ...jobs.filter((job) => job.state === 'suspended' && ahead.some((one) => isSameAttempt(job, one))),
    ]
  }
  const kept = userContainer(batch.spec) ? KEPT_FOR_RUN : KEPT
  finished.sort((a, b) => (b.exit?.at ?? 0) - (a.exit?.at ?? 0))
  return [
    ...finished.filter(({ exit }) => exit?.code === 0).slice(kept.succeeded),
    ...finished.filter(({ exit }) => exit?.code !== 0).slice(kept.failed),
  ]
}
