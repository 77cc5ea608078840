import { findAction } from '../actions/registry.ts'
import { isCurrent, isOver } from '../api/batch.ts'
import { sumCounts } from '../api/counts.ts'
import type { Phase, Problem, Work } from '../api/status.ts'
import { awaitedObjects } from '../api/status.ts'
import { firstFew, formatCount, plural } from '../text/count.ts'
import { allTargetsDone, haltCause, targetCounts } from './accounts.ts'
import { isBusy } from './advance.ts'
import type { BatchSnapshot } from './batch-snapshot.ts'
import type { NextStatus } from './tasks.ts'

export interface State extends Problem {
  phase: Phase
}

const MAX_NAMED = 10

/** The phase and its reason. No phase is final, or Paused, while a Job may still be at work. */
export function decidePhase(snapshot: BatchSnapshot, draft: NextStatus): State {
  const { batch } = snapshot
  // Whoever saw the batch come to rest has acted on it. A Job that a late write brings up afterwards does not undo that.
  const wasAtRest = isOver(batch) || (isCurrent(batch) && batch.status.phase === 'Paused')
  const rest = wasAtRest || !isBusy(snapshot, draft.work) ? atRest(snapshot, draft) : undefined
  return rest ?? underWay(snapshot, draft.work)
}

function atRest({ batch: { spec } }: BatchSnapshot, { work, migrations }: NextStatus): State | undefined {
  const { total, changed, failed, pending } = targetCounts(work)
  if (allTargetsDone(work) && (work.finished || !findAction(spec).finish?.isNeeded({ migrations })) && !work.error) {
    const message = total
      ? `${formatCount(changed)} of ${plural(total, 'target')} changed`
      : 'the selection matched nothing'
    return { phase: 'Succeeded', reason: 'Succeeded', message }
  }
  if (work.error) return { phase: 'Failed', ...work.error }

  const halt = haltCause(spec, work)
  const exhausted =
    work.plan && !work.waiting && work.tasks.every(({ state }) => state === 'Held') && !allTargetsDone(work)
  if (exhausted && !halt) {
    const unreported = pending ? `, and ${formatCount(pending)} could not be done` : ''
    return {
      phase: 'Failed',
      reason: 'TargetsFailed',
      message: `${formatCount(failed)} of ${plural(total, 'target')} failed${unreported}`,
    }
  }
  if (spec.cancelled)
    return {
      phase: 'Cancelled',
      reason: 'Cancelled',
      message: `cancelled with ${plural(pending, 'target')} pending${leftAlone(work)}`,
    }
  if (halt) return { phase: 'Halted', reason: halt.reason, message: halt.message + leftAlone(work) }
  if (!spec.paused) return undefined
  if (work.canaryPassed && !work.tasks.length && sumCounts(work.settled) === spec.canary) {
    return {
      phase: 'Paused',
      reason: 'CanaryPassed',
      message: `the canary of ${plural(spec.canary, 'target')} succeeded`,
    }
  }
  return { phase: 'Paused', reason: 'Paused', message: `paused${leftAlone(work)}` }
}

function underWay({ batch: { spec, status } }: BatchSnapshot, work: Work): State {
  const started = (status.startTime && status.work?.round === work.round) || work.tasks.some(({ since }) => since)
  const planning = work.tasks.some(({ kind }) => kind === 'plan')
  const state = (reason: string, message: string): State => ({
    phase: planning ? 'Planning' : started ? 'Running' : 'Pending',
    reason,
    message,
  })
  if (spec.cancelled) return state('Cancelling', 'cancelling: waiting for the Jobs to stop')
  if (work.error || haltCause(spec, work)) return state('Halting', 'halting: waiting for the work in progress to end')
  if (spec.paused) return state('Pausing', 'pausing: waiting for the Jobs to stop')
  if (planning) return state('Planning', 'a Job is listing the targets')
  if (!work.plan) return state('Submitting', 'waiting for the plugin to finish submitting the plan')
  if (work.tasks.some(({ kind }) => kind === 'finish'))
    return state('Finishing', findAction(spec).finish?.description ?? 'finishing')
  return started ? state('Progressing', 'working through the plan') : state('Starting', 'waiting for its first Job')
}

function leftAlone(work: Work): string {
  const names = awaitedObjects(work)
  return names.length ? `; left alone, and possibly still in progress: ${firstFew(names, MAX_NAMED)}` : ''
}
