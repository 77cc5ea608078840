import { findAction } from '../../actions/registry.ts'
import { type Batch, isOver } from '../../api/batch.ts'
import { ignoring } from '../../api/requests.ts'
import { isForbidden } from '../../kube/errors.ts'
import type { Session } from '../session.ts'
import { listBatches } from './find.ts'

/** The stored undo batch that has reverted some of this batch's changes, or is reverting them. */
export async function findUndo(session: Session, batch: Batch): Promise<Batch | undefined> {
  if (!findAction(batch.spec).undoOptions) return undefined
  const batches = await listBatches(session, batch.metadata.namespace).catch(ignoring(isForbidden))
  return standingUndo(batch, batches ?? [])
}

/** `batches` are oldest first. An undo that is older than the batch belongs to an earlier batch of the same name. */
export function standingUndo({ metadata }: Batch, batches: Batch[]): Batch | undefined {
  const later = batches.slice(batches.findIndex((other) => other.metadata.uid === metadata.uid) + 1)
  return later.findLast(
    (undo) => findAction(undo.spec).undoes === metadata.name && mayHaveWritten(undo) && !isWhollyUndone(undo, later),
  )
}

export function describeUndo(undo: Batch): string {
  const how = !isOver(undo) ? 'is being' : undo.status.phase === 'Succeeded' ? 'was' : 'was partly'
  return `${how} undone by batch ${undo.metadata.name}`
}

/** A target can fail after its write, as when its rollout times out. */
function mayHaveWritten(batch: Batch): boolean {
  const { changed = 0, failed = 0 } = batch.status.targets ?? {}
  return !isOver(batch) || changed + failed > 0
}

function isWhollyUndone(batch: Batch, batches: Batch[]): boolean {
  const undo = standingUndo(batch, batches)
  return undo?.status.phase === 'Succeeded' && !standingUndo(undo, batches)
}
