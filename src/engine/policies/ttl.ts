import { isOver } from '../../api/batch.ts'
import type { BatchSnapshot } from '../snapshot.ts'
import type { Step } from '../steps.ts'

/** Deletes the batch `spec.ttlSecondsAfterFinished` after its end. Undefined until then. */
export function expireAfterTtl({ batch, now }: BatchSnapshot): Step[] | undefined {
  const ttlSeconds = batch.spec.ttlSecondsAfterFinished ?? Number.POSITIVE_INFINITY
  const expiresAt = Date.parse(batch.status.completionTime ?? '') + ttlSeconds * 1000
  return isOver(batch) && now >= expiresAt ? [{ kind: 'expire', batch: batch.metadata }] : undefined
}
