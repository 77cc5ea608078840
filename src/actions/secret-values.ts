import { type Batch, isWellFormed } from '../api/batch.ts'
import { type PlanHeader, readHeader } from '../records/plan.ts'
import type { Store } from '../records/store.ts'
import { hasStoredArgs } from './edit/program.ts'
import { findAction } from './registry.ts'

/** Whether any value that the batch writes may come from a list's cell, an --arg or a Secret's annotation. */
export async function writesSecretValues(store: Store, batch: Batch, header: PlanHeader): Promise<boolean> {
  const { metadata, spec } = batch
  if (!header.secretParts) return 'edit' in spec.action && hasStoredArgs(await store.getInput(batch))
  // An undo's plan is stored as a secret whatever its values are, so only the undone batch can tell.
  const { undoes } = findAction(spec)
  const undone = undoes && (await store.getBatch(metadata.namespace, undoes))
  // A batch that is not older is another of the same name.
  if (!undone || !isWellFormed(undone) || undone.metadata.creationTimestamp >= metadata.creationTimestamp) return true
  const digest = undone.status.work?.plan?.digest
  return !digest || writesSecretValues(store, undone, await readHeader(store, undone.metadata, digest))
}
