// A change of the installation must not take the coordinator away from a batch that still needs it.
import { type Batch, isOver } from '../../api/batch.ts'
import { ignoring } from '../../api/requests.ts'
import { isNotFound } from '../../kube/errors.ts'
import { firstFew } from '../../text/count.ts'
import { InputError } from '../../text/input-error.ts'
import { listBatches } from '../batches/find.ts'
import type { Session } from '../session.ts'

/** There are none where the CRD is not installed. */
export async function listEveryBatch(session: Session): Promise<Batch[]> {
  return (await listBatches(session, undefined).catch(ignoring(isNotFound))) ?? []
}

/** `subject` is what the error calls these batches. */
export function refuseUnfinished(batches: Batch[], subject: string): void {
  const unfinished = batches
    .filter((batch) => !isOver(batch))
    .map(({ metadata }) => `${metadata.namespace}/${metadata.name}`)
  if (!unfinished.length) return
  throw new InputError(
    `${subject} are still running or paused: ${firstFew(unfinished, 10)}`,
    'Wait for them, or cancel or remove them first.',
  )
}
