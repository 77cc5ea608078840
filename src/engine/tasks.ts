import { userContainer } from '../actions/policy.ts'
import { mergeCauses } from '../api/causes.ts'
import { addCounts, noCounts, sumCounts } from '../api/counts.ts'
import { type Attempt, taskKey } from '../api/names.ts'
import { allPages, union } from '../api/page-set.ts'
import type { Migration, Problem, Task, Work } from '../api/status.ts'
import type { Checkpoint } from '../records/checkpoint.ts'
import { clip } from '../text/safe.ts'
import { isStopping } from './accounts.ts'
import { slotFor } from './admission.ts'
import type { BatchSnapshot, Launch } from './batch-snapshot.ts'
import { currentAttempt, findLaunch, timestamp } from './batch-snapshot.ts'
import { givesWay } from './hand-over.ts'
import type { Job } from './launcher.ts'
import { runVerdict } from './run-verdict.ts'
import type { Step } from './steps.ts'

/** The next status, while it is being worked out. */
export interface NextStatus {
  work: Work
  migrations?: Migration[]
  steps: Step[]
}

const FREE_SETBACKS = 2
const MAX_DELAY_MS = 30_000
const AFTER_FAILED_START_MS = 5000
const STARTED_BY_OTHER = {
  reason: 'JobStartedByOther',
  message: "a controller or webhook started a Job that had no slot, so it was stopped: exempt concur's Jobs from it",
}

/** Brings one task up to date with its Job. Returns undefined for one that is over. */
export function followTask(snapshot: BatchSnapshot, draft: NextStatus, task: Task): Task | undefined {
  if (task.state === 'Held') return task
  const attempt = currentAttempt(snapshot.batch, draft.work, task)
  const launch = findLaunch(snapshot, attempt, task.job)
  if (!launch) return { ...task, state: 'Waiting' }
  if (isUntraced(snapshot, launch)) {
    const slot = slotFor({ ...attempt, uid: launch.uid }, snapshot.now)
    draft.steps.push({ kind: 'confirmOver', batch: attempt.batch, slot })
  }
  const started = { ...task, since: task.since ?? timestamp(snapshot.now), notBefore: undefined }
  if (givesWay(snapshot.batch, launch.job))
    Object.assign(started, { state: 'Ending', job: launch.uid, blocked: undefined })
  return launch.isOver
    ? afterJob(snapshot, draft, started, attempt, launch)
    : duringJob(snapshot, started, attempt, launch)
}

/** No watch will show its end, and it has no slot whose end would be asked about. */
function isUntraced({ slots }: BatchSnapshot, { uid, job, isOver }: Launch): boolean {
  return !isOver && (job?.state ?? 'lost') === 'lost' && !slots.some((slot) => slot.job === uid)
}

function duringJob({ batch, reports }: BatchSnapshot, task: Task, attempt: Attempt, { uid, job }: Launch): Task {
  if (task.state === 'Ending') return task
  // A worker writes to no target before its task is Working.
  if (job?.startedByOther) return { ...task, state: 'Starting', job: uid, blocked: STARTED_BY_OTHER }
  const report = reports.get(taskKey(attempt.batch, attempt.task))
  if (report && isOwn(report, attempt)) {
    const progressed = sumCounts(report.counts) > sumCounts(task.counts ?? noCounts())
    const { blocked, throttled } = report
    return {
      ...withReport(task, report),
      state: 'Working',
      job: uid,
      blocked: bounded(blocked),
      throttled,
      setbacks: progressed ? undefined : task.setbacks,
    }
  }
  const subject = job?.subject ?? task.subject
  const runsCommand = userContainer(batch.spec) && task.kind === 'page' && job?.state === 'running'
  if (runsCommand) return { ...task, subject, state: 'Working', job: uid, blocked: undefined }
  // The last report of a worker that is ending is not heard, nor an earlier one after a restart.
  if (task.state === 'Working') return task
  return { ...task, subject, state: 'Starting', blocked: bounded(job?.trouble) ?? task.blocked }
}

function afterJob(
  snapshot: BatchSnapshot,
  draft: NextStatus,
  task: Task,
  attempt: Attempt,
  launch: Launch,
): Task | undefined {
  const { batch } = attempt
  const run = userContainer(snapshot.batch.spec)
  const badRecord = launch.job?.exit?.badRecord
  if (badRecord) {
    draft.work.error ??= bounded({ reason: 'BadRecord', message: badRecord })
    return again(task)
  }
  const final = snapshot.finals.get(launch.uid)
  if (final === undefined) {
    const verdict = run && task.kind === 'page' && launch.job ? runVerdict(run, task, launch.job.exit) : 'again'
    if (verdict === 'retry')
      return again({ ...task, retries: (task.retries ?? 0) + 1 }, snapshot.now + 1000 * ((task.retries ?? 0) + 1))
    if (verdict !== 'again' && launch.job) {
      draft.steps.push({ kind: 'recordRun', batch, job: launch.job, digest: draft.work.plan?.digest ?? '', ...verdict })
    } else
      draft.steps.push({
        kind: 'readResult',
        batch,
        job: launch.uid,
        attempt,
        work: snapshot.batch.status.work ?? draft.work,
      })
    return { ...task, state: task.state === 'Waiting' ? 'Starting' : task.state }
  }
  if (final?.round !== attempt.round) return afterSetback(snapshot, draft.work, task, launch)

  const known = withReport(task, final)
  if (isOwn(final, attempt)) {
    draft.work.causes = mergeCauses([...draft.work.causes, ...final.causes])
    if (final.warnings) draft.work.warnings = mergeCauses([...(draft.work.warnings ?? []), ...final.warnings])
    draft.work.error ??= bounded(final.error)
    draft.migrations = final.migrations ?? draft.migrations
  }
  if (final.state === 'done') return settle(draft.work, known, final)
  if (final.state === 'held') return { ...again(known), state: 'Held' }
  if (final.error && task.kind !== 'page' && isOwn(final, attempt)) return undefined
  // A worker also stops in good order when the kubelet evicts it for passing a limit, and would do so again.
  return final.state === 'stopped' &&
    isOwn(final, attempt) &&
    !hasFailed(launch.job) &&
    !wasStartedByOther(task, launch.job)
    ? again(known)
    : afterSetback(snapshot, draft.work, known, launch)
}

function settle(work: Work, task: Task, final: Checkpoint): undefined {
  if (task.kind === 'plan') adoptPlan(work, final)
  if (task.kind === 'finish') work.finished = true
  if (task.kind !== 'page') return
  work.settled = addCounts(work.settled, final.counts)
  if (final.counts.failed) work.failed = union(work.failed, String(task.page))
}

export function adoptPlan(work: Work, { plan }: Checkpoint): void {
  if (!plan) work.error ??= { reason: 'BadRecord', message: 'planning ended without a plan' }
  work.plan = plan
  work.waiting = allPages(plan?.pages ?? 0)
}

/** The Job ended without saying why. The first few such ends are taken for bad luck. */
function afterSetback({ batch, now }: BatchSnapshot, work: Work, task: Task, { job }: Launch): Task {
  if (isStopping(batch.spec, work)) return again(task)
  const setbacks = (task.setbacks ?? 0) + 1
  const waitedInVain = task.state === 'Starting' && !job?.exit ? (job?.trouble ?? task.blocked) : undefined
  const neverStarted = wasStartedByOther(task, job) ? STARTED_BY_OTHER : waitedInVain
  const blocked = neverStarted ?? repeatedCause(job, setbacks)
  const delay = setbacks > FREE_SETBACKS ? Math.min(MAX_DELAY_MS, 500 * 2 ** (setbacks - FREE_SETBACKS)) : 0
  const wait = neverStarted ? AFTER_FAILED_START_MS : delay
  return { ...again(task, wait ? now + wait : undefined), setbacks, blocked: bounded(blocked) }
}

function repeatedCause(job: Job | undefined, setbacks: number): Problem | undefined {
  const message = job?.exit?.message ?? 'the Job or its pod was deleted'
  if (hasFailed(job)) return setbacks > 1 ? { reason: 'WorkerFailed', message } : undefined
  if (setbacks <= FREE_SETBACKS || (job?.exit && !job.exit.disrupted)) return undefined
  return { reason: 'PodDisrupted', message: `${setbacks} pods in a row were disrupted, and the last: ${message}` }
}

function hasFailed(job: Job | undefined): boolean {
  return Boolean(job?.exit?.code && !job.exit.disrupted)
}

/** The task remembers it for a Job that has gone. */
function wasStartedByOther({ blocked }: Task, job: Job | undefined): boolean {
  return job ? Boolean(job.startedByOther) : blocked?.reason === STARTED_BY_OTHER.reason
}

function again(task: Task, notBefore?: number): Task {
  const next = { attempt: task.attempt + 1, notBefore: notBefore ? timestamp(notBefore + 999) : undefined }
  return { ...task, ...next, state: 'Waiting', job: undefined, blocked: undefined, throttled: undefined }
}

function withReport(task: Task, report: Checkpoint): Task {
  const { counts, outcomes, subject, awaiting, revision = 0, error } = report
  // What stands in for a checkpoint that cannot be read must not erase what the status knows of it.
  if (task.kind !== 'page' || (error && !outcomes)) return task
  return {
    ...task,
    counts,
    size: outcomes.length || task.size,
    revision: Math.max(task.revision ?? 0, revision) || undefined,
    subject: subject && clip(subject, 320),
    awaiting: awaiting && true,
  }
}

function isOwn(checkpoint: Checkpoint, { round, attempt }: Attempt): boolean {
  return checkpoint.round === round && checkpoint.attempt === attempt
}

function bounded(trouble: Problem | undefined): Problem | undefined {
  return trouble && { reason: clip(trouble.reason, 64), message: clip(trouble.message, 500) }
}
