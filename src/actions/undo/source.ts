import type { Batch } from '../../api/batch.ts'
import type { UndoSource } from '../../api/undo.ts'

/** A batch that has ended cannot write again without a change in this. */
export function readUndoSource({ metadata, status: { work, targets } }: Batch): UndoSource {
  return { uid: metadata.uid, round: work?.round ?? 0, done: targets ? targets.total - targets.pending : 0 }
}
