// The targets that a batch has written without finishing them: those that failed, or are pending, after their write.
import pMap from 'p-map'
import type { Batch } from '../api/batch.ts'
import { taskId } from '../api/names.ts'
import { allPages, hasPage, pagesIn } from '../api/page-set.ts'
import { hasFailedBefore } from '../api/status.ts'
import { type Checkpoint, MARKS, outcomeAt } from './checkpoint.ts'
import { readPageCheckpoint } from './continuity.ts'
import { readHeader } from './plan.ts'
import { type Intent, openSegments } from './segments.ts'
import type { Store } from './store.ts'

export interface WrittenCounts {
  failed: number
  pending: number
}

/** For a target that failed or is pending. A worker withdraws the intent of a write that did not happen. */
export function wasWritten(checkpoint: Checkpoint, index: number, intent: Intent | null | undefined): boolean {
  if (!intent || (intent.drain && !intent.drain.changed)) return false
  const { state, outcomes, awaiting } = checkpoint
  // A worker that is at work, or has died, may have stored an intent and not yet sent its write.
  return (
    state !== 'working' || outcomes[index] === MARKS.failed || (awaiting?.index === index && Boolean(awaiting.since))
  )
}

/** Reads only the pages that have failed, or have been started and not ended. */
export async function countWritten(store: Store, { metadata: batch, status: { work } }: Batch): Promise<WrittenCounts> {
  const counts = { failed: 0, pending: 0 }
  if (!work?.plan) return counts
  const started = new Set(work.tasks.flatMap(({ kind, page }) => (kind === 'page' ? [page] : [])))
  const failed = new Set(pagesIn(work.failed))
  const pages = [...pagesIn(allPages(work.plan.pages))].filter(
    (page) => started.has(page) || failed.has(page) || (hasFailedBefore(work, page) && hasPage(work.waiting, page)),
  )
  if (!pages.length) return counts
  const { secretIntents: secret } = await readHeader(store, batch, work.plan.digest)

  const countPage = async (page: number): Promise<void> => {
    const { checkpoint } = (await readPageCheckpoint(store, batch, work, page)) ?? {}
    if (!checkpoint?.intents.some(([, total]) => total)) return
    const intents = await openSegments(
      { store, batch, task: taskId({ kind: 'page', page }), secret },
      checkpoint,
      'intents',
    )
    for (let index = 0; index < checkpoint.outcomes.length; index++) {
      const outcome = outcomeAt(checkpoint, index, work.round)
      if (outcome !== 'failed' && outcome !== 'pending') continue
      if (wasWritten(checkpoint, index, await intents.get(index))) counts[outcome]++
    }
  }
  await pMap(pages, countPage, { concurrency: 4 })
  return counts
}
