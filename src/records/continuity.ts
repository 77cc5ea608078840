import type { BatchRef } from '../api/batch.ts'
import { noCounts, sumCounts } from '../api/counts.ts'
import { taskId } from '../api/names.ts'
import { hasPage, pagesIn, union } from '../api/page-set.ts'
import { hasCheckpoint, hasFailedBefore, type Task, type Work } from '../api/status.ts'
import { type Checkpoint, MARKS, readCheckpoint } from './checkpoint.ts'
import { RecordError } from './codec.ts'
import type { Store } from './store.ts'

/** Each round's set of pages can take 9 KiB of the status. */
const MAX_PREVIOUS_ROUNDS = 3

export function lostCheckpoint(task: string, how: 'is missing' | 'was replaced by an older copy'): string {
  return `the checkpoint ${task} ${how}, so it is not known which targets were written. Restore it, or check the objects and start a new batch for the rest`
}

/**
 * Returns a message if a page's checkpoint is missing or older than the status shows it to have been. The status must have been
 * read first: it may lag behind the checkpoint, but is then never ahead of it.
 */
export function checkpointFault(work: Work, page: number, checkpoint: Checkpoint | undefined): string | undefined {
  const id = taskId({ kind: 'page', page })
  const task = work.tasks.find((one) => one.kind === 'page' && one.page === page)
  const settled = !task && !hasPage(work.waiting, page)
  if (!checkpoint) {
    const existed = task ? hasCheckpoint(task) : settled || hasFailedBefore(work, page)
    return existed ? lostCheckpoint(id, 'is missing') : undefined
  }
  const failedIn = [work, ...(work.previous ?? [])].find(({ failed }) => hasPage(failed, page))?.round
  const isOlder =
    (task && isBehindTask(checkpoint, task, work.round)) ||
    (failedIn !== undefined && !hasEndedRound(checkpoint, failedIn)) ||
    (settled && failedIn !== work.round && (checkpoint.state !== 'done' || checkpoint.outcomes.includes(MARKS.failed)))
  return isOlder ? lostCheckpoint(id, 'was replaced by an older copy') : undefined
}

/** Resolves to undefined only for a page in which no target can have been written. */
export async function readPageCheckpoint(
  store: Store,
  batch: BatchRef,
  work: Work,
  page: number,
): ReturnType<typeof readCheckpoint> {
  const stored = await readCheckpoint(store, batch, taskId({ kind: 'page', page }))
  const fault = checkpointFault(work, page, stored?.checkpoint)
  if (fault) throw new RecordError(fault)
  return stored
}

/** `previous` for the next round. A round stays in it until its failed pages have ended again, however many retries pass. */
export function previousRounds({ round, failed, waiting, tasks, previous = [] }: Work): Work['previous'] {
  const started = tasks.flatMap(({ kind, page }) => (kind === 'page' ? [String(page)] : []))
  const unfinished = new Set(pagesIn(union(waiting, ...started)))
  const open = previous.filter((earlier) => [...pagesIn(earlier.failed)].some((page) => unfinished.has(page)))
  return (failed ? [{ round, failed }, ...open] : open).slice(0, MAX_PREVIOUS_ROUNDS)
}

function isBehindTask(checkpoint: Checkpoint, { revision = 0, counts = noCounts() }: Task, round: number): boolean {
  if (checkpoint.revision !== undefined && checkpoint.revision < revision) return true
  // Workers of the first release wrote no revision, but their counts only rise within a round.
  return (
    checkpoint.round <= round && (checkpoint.round === round ? sumCounts(checkpoint.counts) : 0) < sumCounts(counts)
  )
}

function hasEndedRound(checkpoint: Checkpoint, round: number): boolean {
  return checkpoint.round > round || (checkpoint.round === round && checkpoint.state === 'done')
}
