import { ignoring } from '../api/requests.ts'
import { isTransient } from '../kube/errors.ts'
import type { Page } from '../records/page.ts'
import type { Target } from '../records/plan.ts'

const OFFSETS = [-1, 1, -2, 2]

/** Finds the targets around one of a page, in the next pages too: a page may hold a single target. */
export function neighboursIn(
  targets: Page,
  openNearby: (offset: number) => Promise<Page>,
  page: number,
  pages: number,
): (index: number) => Promise<Target[]> {
  async function at(index: number): Promise<Target[]> {
    if (index >= 0 && index < targets.size) return [await targets.at(index)]
    const offset = index < 0 ? index : index - targets.size + 1
    if (page + offset < 0 || page + offset >= pages) return []
    const other = await openNearby(offset)
    return [await other.at(offset < 0 ? other.size - 1 : 0)]
  }

  // In an outage the plan cannot be read either, and then no neighbour is needed.
  const unlessOutage = ignoring(isTransient)
  return async (index) =>
    (await Promise.all(OFFSETS.map((offset) => at(index + offset))).catch(unlessOutage))?.flat() ?? []
}
