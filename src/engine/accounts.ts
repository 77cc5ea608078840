import { presentBudget } from '../actions/policy.ts'
import { addCounts, sumCounts } from '../api/counts.ts'
import type { BatchSpec } from '../api/spec.ts'
import type { BatchStatus, Problem, Work } from '../api/status.ts'
import { inCanary } from '../api/status.ts'
import { formatCount, plural } from '../text/count.ts'

export type TargetCounts = NonNullable<BatchStatus['targets']>

/** Pending is what is left over, so the counts add up by construction, and what nobody reported is never done. */
export function targetCounts(work: Work): TargetCounts {
  const total = work.plan?.targets ?? 0
  const counts = addCounts(work.settled, ...work.tasks.map((task) => task.counts))
  return { total, ...counts, pending: Math.max(0, total - sumCounts(counts)) }
}

export function allTargetsDone(work: Work): boolean {
  const { failed, total } = targetCounts(work)
  const pagesDone = !work.waiting && !work.tasks.some(({ kind }) => kind === 'page')
  return Boolean(work.plan) && pagesDone && failed === 0 && sumCounts(work.settled) === total
}

/** Why the batch halts, if it does. */
export function haltCause(spec: BatchSpec, work: Work): Problem | undefined {
  const { failed } = targetCounts(work)
  const budget = presentBudget(spec, work)
  const held = work.tasks.filter(({ state }) => state === 'Held').length
  if (failed > budget && inCanary(work)) {
    return { reason: 'CanaryFailed', message: `${plural(failed, 'target')} of the canary failed` }
  }
  if (failed > budget) {
    return {
      reason: 'FailureBudgetSpent',
      message: `${plural(failed, 'target')} failed, and the budget is ${formatCount(budget)}`,
    }
  }
  if (held >= spec.maxParallel) {
    return { reason: 'SlotsHeld', message: 'every slot is held by a target that timed out and may still be running' }
  }
  return undefined
}

/** Whether new work must not start. */
export function isStopping(spec: BatchSpec, work: Work): boolean {
  return spec.paused || spec.cancelled || spec.round !== work.round || Boolean(work.error || haltCause(spec, work))
}
