// A barrier is a page that starts only when every earlier page has ended: the first after the canary, the first of a
// wave, or one of `plan.barriers`, such as what goes into a new namespace.

import { firstPage, firstPageAfter } from '../../api/page-set.ts'
import { inCanary, type Task, type Work } from '../../api/status.ts'

export function firstUnfinishedPage({ waiting, tasks }: Work): number | undefined {
  const claimed = tasks.flatMap(({ kind, page }) => (kind === 'page' ? [page] : []))
  const first = Math.min(firstPage(waiting) ?? Infinity, ...claimed)
  return first === Infinity ? undefined : first
}

/** The first page that may not start yet: the end of the canary, of the wave, or of the stage. */
export function nextBarrier(work: Work): number {
  const { plan, wave } = work
  const endOfStage = plan?.barriers ? firstPageAfter(plan.barriers, firstUnfinishedPage(work) ?? 0) : undefined
  const endOfCanary = inCanary(work) ? plan?.canaryPages : undefined
  return Math.min(endOfCanary ?? Infinity, wave?.end ?? Infinity, endOfStage ?? Infinity)
}

/**
 * The tasks that count against the cap. A retry may take up pages before a barrier that the batch has already passed.
 * An unfinished page beyond it then waits without a slot, unless its object may be in progress.
 */
export function tasksInTurn(work: Work): Task[] {
  const barrier = nextBarrier(work)
  return work.tasks.filter(({ page, state, awaiting }) => page < barrier || state !== 'Waiting' || awaiting)
}

/** Whether all that is left waits at a barrier for targets that timed out, which only a retry can end. */
export function isHeldAtBarrier(work: Work): boolean {
  const inTurn = tasksInTurn(work)
  if (!inTurn.length || inTurn.some(({ state }) => state !== 'Held')) return false
  const page = firstPage(work.waiting)
  return page === undefined ? inTurn.length < work.tasks.length : page >= nextBarrier(work)
}
