import { presentBudget } from '../actions/policy.ts'
import type { Batch, MalformedBatch } from '../api/batch.ts'
import { mergeCauses } from '../api/causes.ts'
import { taskId, taskKey } from '../api/names.ts'
import { countPages } from '../api/page-set.ts'
import {
  type BatchStatus,
  type Condition,
  hasEnded,
  isAtWork,
  isLaunched,
  type Problem,
  type Task,
  type Work,
} from '../api/status.ts'
import { sameJson } from '../text/json.ts'
import { clip } from '../text/safe.ts'
import { isStopping, targetCounts } from './accounts.ts'
import type { BatchSnapshot } from './batch-snapshot.ts'
import { isAlive, timestamp } from './batch-snapshot.ts'
import { decidePhase, type State } from './phase.ts'
import type { NextStatus } from './tasks.ts'

const PROGRESS_INTERVAL_MS = 1000
/** Hundreds of tasks blocked by one long message must not swell the Batch. */
const MAX_FULL_MESSAGES = 3

export function buildStatus(snapshot: BatchSnapshot, draft: NextStatus): BatchStatus {
  const { batch, now } = snapshot
  const { work, migrations } = draft
  const state = decidePhase(snapshot, draft)
  const sameRound = batch.status.work?.round === work.round
  const started = work.tasks.some((task) => task.kind === 'page' && isLaunched(task))
  const endedAt = (batch.status.phase === state.phase && sameRound && batch.status.completionTime) || timestamp(now)
  const failures = mergeCauses([...work.causes, ...liveCauses(snapshot, work, 'causes')])
  const warnings = mergeCauses([...(work.warnings ?? []), ...liveCauses(snapshot, work, 'warnings')])
  return {
    observedGeneration: batch.metadata.generation,
    phase: state.phase,
    conditions: conditionsOf(state, blockedBy(snapshot, work), batch.metadata.generation, batch.status.conditions, now),
    startTime: (sameRound && batch.status.startTime) || (started ? timestamp(now) : undefined),
    completionTime: hasEnded(state.phase) ? endedAt : undefined,
    targets: work.plan && targetCounts(work),
    pages: work.plan && pageCounts(snapshot, work, work.plan.pages),
    failures: failures.length ? failures : undefined,
    warnings: warnings.length ? warnings : undefined,
    migrations,
    work: { ...work, tasks: withFewMessages(work) },
  }
}

export function malformedStatus({ metadata, problem }: MalformedBatch, now: number): BatchStatus {
  const state: State = { phase: 'Failed', reason: 'InvalidSpec', message: clip(problem, 500) }
  return {
    observedGeneration: metadata.generation,
    phase: state.phase,
    conditions: conditionsOf(state, undefined, metadata.generation, [], now),
    completionTime: timestamp(now),
  }
}

/** Keeps the status as it is, and adds why the engine cannot go on from it. */
export function unreconciledStatus({ metadata, status }: Batch, problem: string, now: number): BatchStatus {
  if (hasEnded(status.phase)) return status
  const message = clip(`the coordinator cannot go on with this batch: ${problem}`, 500)
  const blocked = { reason: 'CoordinatorError', message }
  const conditions = conditionsOf(
    { phase: 'Running', ...blocked },
    blocked,
    metadata.generation,
    status.conditions,
    now,
  )
  return { ...status, conditions }
}

/** Mere progress is written once a second. Whatever a Job or the failure budget depends on is written at once. */
export function isDue({ batch, now, statusWrittenAt }: BatchSnapshot, next: BatchStatus): boolean {
  if (sameJson(batch.status, next)) return false
  if (now - statusWrittenAt >= PROGRESS_INTERVAL_MS) return true
  const essence = ({ observedGeneration, phase, conditions, work }: BatchStatus): unknown => {
    const budgeted = work && Number.isFinite(presentBudget(batch.spec, work))
    const tasks = work?.tasks.map(({ page, attempt, state, counts, blocked }) => [
      page,
      attempt,
      state,
      budgeted && counts?.failed,
      blocked,
    ])
    return { observedGeneration, phase, conditions, work: { ...work, tasks } }
  }
  return !sameJson(essence(batch.status), essence(next))
}

function liveCauses({ batch, reports }: BatchSnapshot, work: Work, kind: 'causes' | 'warnings'): Work['causes'] {
  return work.tasks.flatMap((task) => {
    const report = reports.get(taskKey(batch.metadata, taskId(task)))
    return report?.round === work.round && report.attempt === task.attempt ? (report[kind] ?? []) : []
  })
}

function pageCounts({ slots, jobs }: BatchSnapshot, work: Work, total: number): NonNullable<BatchStatus['pages']> {
  const pages = work.tasks.filter(({ kind }) => kind === 'page')
  const failed = countPages(work.failed)
  // A command that exits 0 hands its slot on at once, and the leader may have died before the status said so.
  const hasLeft = ({ job: uid }: Task): boolean =>
    uid !== undefined && !slots.some(({ job }) => job === uid) && !jobs.some((job) => job.uid === uid && isAlive(job))
  return {
    total,
    running: pages.filter((task) => isAtWork(task) && !hasLeft(task)).length,
    succeeded: Math.max(0, total - countPages(work.waiting) - pages.length - failed),
    failed: failed + pages.filter(({ state }) => state === 'Held').length,
  }
}

function withFewMessages({ tasks }: Work): Work['tasks'] {
  let shown = 0
  return tasks.map((task) =>
    task.blocked && ++shown > MAX_FULL_MESSAGES
      ? { ...task, blocked: { ...task.blocked, message: clip(task.blocked.message, 60) } }
      : task,
  )
}

function blockedBy({ batch, failures, freeSlots, limits }: BatchSnapshot, work: Work): Problem | undefined {
  const needsSlot = work.tasks.some(({ state }) => state === 'Waiting')
  const failure = failures.find(
    ({ kind, badRecord }) => !badRecord && kind !== 'writeStatus' && (kind !== 'writeLedger' || needsSlot),
  )
  if (failure)
    return {
      reason: failure.kind === 'createJob' ? 'CannotCreateJob' : 'CoordinatorError',
      message: clip(failure.message, 500),
    }
  const stuck = work.tasks.find(({ blocked }) => blocked)?.blocked
  if (stuck) return stuck
  const waitsForSlot = !freeSlots && !work.tasks.some(isAtWork) && needsSlot
  if (!waitsForSlot || isStopping(batch.spec, work)) return undefined
  return {
    reason: 'ClusterCapReached',
    message: `waiting for a slot: the cluster-wide cap of ${limits.maxRunningJobs} running Jobs is reached`,
  }
}

function conditionsOf(
  state: State,
  blocked: Problem | undefined,
  generation: number,
  previous: Condition[] = [],
  now = 0,
): Condition[] {
  const condition = (type: Condition['type'], { reason, message }: Problem): Condition => ({
    type,
    status: 'True',
    reason,
    message,
    observedGeneration: generation,
    lastTransitionTime: previous.find((one) => one.type === type)?.lastTransitionTime ?? timestamp(now),
  })
  if (state.phase === 'Succeeded') return [condition('Complete', state)]
  if (hasEnded(state.phase)) return [condition('Failed', state), condition('Stalled', state)]
  return [
    condition('Reconciling', state),
    ...(blocked && state.phase !== 'Paused' ? [condition('Blocked', blocked)] : []),
  ]
}
