import { type Attempt, pageNumber } from '../api/names.ts'
import type { Work } from '../api/status.ts'
import { type Checkpoint, readCheckpoint } from '../records/checkpoint.ts'
import { pack } from '../records/codec.ts'
import { readPageCheckpoint } from '../records/continuity.ts'
import type { Store } from '../records/store.ts'
import { isSameAttempt } from './batch-snapshot.ts'

const SEALED = 'engine'

/**
 * The task's checkpoint once the attempt's Job is over. A worker that died may have a last write on its way, whose
 * outcomes no round would count, so its checkpoint is first taken out of its hands. Throws RecordError if a page's
 * checkpoint is missing or older than `work` shows it to have been. Planning and finishing are safe to do again.
 */
export async function readResult(store: Store, attempt: Attempt, work?: Work): Promise<Checkpoint | null> {
  const { batch, task } = attempt
  const page = pageNumber(task)
  const stored = await (work && page !== undefined
    ? readPageCheckpoint(store, batch, work, page)
    : readCheckpoint(store, batch, task))
  if (!stored) return null
  const { checkpoint, version } = stored
  if (
    checkpoint.state === 'working' &&
    checkpoint.writer !== SEALED &&
    isSameAttempt({ task, ...checkpoint }, attempt)
  ) {
    await store.putRecord(batch, task, pack({ ...checkpoint, writer: SEALED }), { version })
  }
  return checkpoint
}
