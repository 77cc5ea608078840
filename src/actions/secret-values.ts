import { type Batch, isWellFormed } from '../api/batch.ts'
import { type PlanHeader, readHeader } from '../records/plan.ts'
import type { Input, Store } from '../records/store.ts'
import type { ChangeSecrets } from '../target/secrets.ts'
import { listStoredArgs } from './edit/program.ts'
import { findAction } from './registry.ts'

/** A stored batch, or one that is only planned and has its input at hand. */
type Writer = Pick<Batch, 'spec'> & { namespace: string; createdAt?: string; input(): Input | Promise<Input> }

/** Whether a value that the batch writes may come from a list's cell, an --arg or a Secret's annotation. */
export async function findChangeSecrets(store: Store, writer: Writer, header: PlanHeader): Promise<ChangeSecrets> {
  const { spec, namespace, createdAt } = writer
  if (!header.secretParts) {
    const args = 'edit' in spec.action ? listStoredArgs(await writer.input()) : []
    return { anyValue: args.length > 0, args }
  }
  // An undo's plan is stored as a secret whatever its values are, so only the undone batch can tell.
  const { undoes } = findAction(spec)
  const undone = undoes && (await store.getBatch(namespace, undoes))
  if (!undone || !isWellFormed(undone)) return { anyValue: true, args: [] }
  // A batch that is not older is another of the same name.
  const isOlder = createdAt === undefined || undone.metadata.creationTimestamp < createdAt
  const digest = undone.status.work?.plan?.digest
  if (!isOlder || !digest) return { anyValue: true, args: [] }
  return readChangeSecrets(store, undone, await readHeader(store, undone.metadata, digest))
}

export function readChangeSecrets(store: Store, batch: Batch, header: PlanHeader): Promise<ChangeSecrets> {
  const { namespace, creationTimestamp: createdAt } = batch.metadata
  return findChangeSecrets(
    store,
    { spec: batch.spec, namespace, createdAt, input: () => store.getInput(batch) },
    header,
  )
}
