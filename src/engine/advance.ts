import { findAction } from '../actions/registry.ts'
import { addCounts, noCounts } from '../api/counts.ts'
import { taskKey } from '../api/names.ts'
import { firstPage, lastPage, union, withoutFirst } from '../api/page-set.ts'
import type { Task, Work } from '../api/status.ts'
import { inCanary, isLaunched } from '../api/status.ts'
import { previousRounds } from '../records/continuity.ts'
import { formatDuration } from '../text/duration.ts'
import { clip } from '../text/safe.ts'
import { allTargetsDone, isStopping, targetCounts } from './accounts.ts'
import type { BatchSnapshot } from './batch-snapshot.ts'
import { isAlive, isPast } from './batch-snapshot.ts'
import { tasksAhead } from './hand-over.ts'
import type { Job } from './launcher.ts'
import { adoptPlan, followTask, type NextStatus } from './tasks.ts'

/** Takes in what the batch's Jobs have done, and picks what they do next. */
export function advance(snapshot: BatchSnapshot): NextStatus {
  const { spec, status } = snapshot.batch
  const fresh: Work = {
    version: 1,
    round: spec.round,
    waiting: '',
    failed: '',
    tasks: [],
    settled: noCounts(),
    causes: [],
  }
  const draft: NextStatus = { work: { ...(status.work ?? fresh) }, migrations: status.migrations, steps: [] }
  draft.work.tasks = draft.work.tasks.flatMap((task) => followTask(snapshot, draft, task) ?? [])
  const lost = snapshot.failures.find(({ badRecord }) => badRecord)
  if (lost) draft.work.error ??= { reason: 'BadRecord', message: clip(lost.message, 500) }
  if (spec.round > draft.work.round && !spec.cancelled && !isBusy(snapshot, draft.work)) {
    draft.work = nextRound(draft.work, spec.round)
  }
  if (spec.plan && !draft.work.plan && !draft.work.error) awaitSubmission(snapshot, draft)
  passCanary(snapshot, draft)
  if (!isStopping(spec, draft.work)) claimTasks(snapshot, draft)
  return draft
}

/** A Job of an attempt that is past only seems alive: the watch is behind, or an old leader made it again. */
export function isBusy({ batch, jobs, over }: BatchSnapshot, work: Work): boolean {
  const mayWork = (job: Job): boolean => isAlive(job) && !over.has(job.uid) && !isPast(batch.status.work, job)
  return work.tasks.some(isLaunched) || jobs.some(mayWork)
}

/** What failed is pending again. Unfinished pages keep their slots, since their objects may still be in progress. */
function nextRound(work: Work, round: number): Work {
  const lastFailed = lastPage(work.failed)
  return {
    ...work,
    round,
    previous: previousRounds(work),
    // Pages are claimed in order, so every page that has never had a Job comes after these.
    retriedBelow: lastFailed === undefined ? work.retriedBelow : Math.max(work.retriedBelow ?? 0, lastFailed + 1),
    waiting: union(work.waiting, work.failed),
    failed: '',
    tasks: work.tasks.map(({ kind, page, since, size, revision, retried, subject, awaiting }) => ({
      kind,
      page,
      since,
      size,
      revision,
      retried,
      subject,
      awaiting,
      attempt: 0,
      state: 'Waiting',
    })),
    settled: { ...addCounts(work.settled, ...work.tasks.map(({ counts }) => counts)), failed: 0 },
    causes: [],
    error: undefined,
  }
}

/** The plugin writes this record last, when the parts and the rights are all there. */
function awaitSubmission({ batch: { metadata, spec }, reports, now, limits }: BatchSnapshot, draft: NextStatus): void {
  const report = reports.get(taskKey(metadata, 'plan'))
  if (report && report.plan?.digest === spec.plan?.digest) {
    adoptPlan(draft.work, report)
    draft.migrations = report.migrations
  } else if (now - Date.parse(metadata.creationTimestamp) > limits.submitMs) {
    const message = `the plugin did not finish submitting the batch within ${formatDuration(limits.submitMs)}, and nothing was changed`
    draft.work.error = { reason: 'SubmissionIncomplete', message }
  }
}

/** The canary counts as passed only once the pause is stored, so that a crash in between cannot skip the pause. */
function passCanary({ batch: { metadata, spec } }: BatchSnapshot, { work, steps }: NextStatus): void {
  const next = firstPage(work.waiting)
  const canaryDone = !work.tasks.length && (next === undefined || next >= (work.plan?.canaryPages ?? 0))
  if (!inCanary(work) || !canaryDone || targetCounts(work).failed || spec.cancelled) return
  if (spec.paused || next === undefined) work.canaryPassed = true
  else steps.push({ kind: 'pause', batch: metadata })
}

/**
 * A task is one of the batch's own slots: an object in progress keeps it through any number of Jobs. While the cluster
 * is full, one task stands ready, so that waiting costs nothing more.
 */
function claimTasks({ batch: { spec }, freeSlots }: BatchSnapshot, { work, migrations }: NextStatus): void {
  const claim = (kind: Task['kind'], page = 0): void => {
    const retried = kind === 'page' && page < (work.retriedBelow ?? 0)
    work.tasks.push({ kind, page, attempt: 0, state: 'Waiting', ...(retried && { retried }) })
  }
  if (!work.plan) {
    if (!spec.plan && !work.tasks.length) claim('plan')
    return
  }
  let ready = work.tasks.filter(({ state }) => state === 'Waiting').length
  const most = spec.maxParallel + tasksAhead(spec) + work.tasks.filter(({ state }) => state === 'Ending').length
  for (; work.tasks.length < most && ready < Math.max(1, freeSlots); ready++) {
    const page = firstPage(work.waiting)
    if (page === undefined || (inCanary(work) && page >= work.plan.canaryPages)) break
    claim('page', page)
    work.waiting = withoutFirst(work.waiting)
  }
  if (findAction(spec).finish?.isNeeded({ migrations }) && !work.finished && !work.tasks.length && allTargetsDone(work))
    claim('finish')
}
