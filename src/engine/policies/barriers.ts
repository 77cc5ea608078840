// `plan.barriers`: pages that start only when every earlier page has ended, such as what goes into a new namespace.

import { firstPage, firstPageAfter } from '../../api/page-set.ts'
import type { Task, Work } from '../../api/status.ts'

/** The first page that may not start yet, because an earlier one has not ended. */
export function nextBarrier({ plan, waiting, tasks }: Work): number {
  if (!plan?.barriers) return Number.POSITIVE_INFINITY
  const earliest = Math.min(firstPage(waiting) ?? plan.pages, ...tasks.map(({ page }) => page))
  return firstPageAfter(plan.barriers, earliest) ?? Number.POSITIVE_INFINITY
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
