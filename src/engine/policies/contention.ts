import { type Batch, isWellFormed } from '../../api/batch.ts'
import { batchKey } from '../../api/names.ts'
import { parallelCap } from '../../api/order.ts'
import { isObsolete } from '../attempts.ts'
import type { Contention, Dependents, Snapshot } from '../snapshot.ts'
import { countFreeSlots } from './admission.ts'

/** A Job that is handed page after page never frees its slot, so its batch must be told when others want it. */
export function measureContention(snapshot: Snapshot, dependents: ReadonlyMap<string, Dependents>): Contention {
  const { ledger, limits, batches } = snapshot
  const waiting = new Map<string, number>()
  if (countFreeSlots(snapshot)) return { excess: 0, waiting }
  for (const batch of batches.values()) {
    const own = dependents.get(batchKey(batch.metadata))
    if (own && isWellFormed(batch) && isQueued(batch, own)) waiting.set(batchKey(batch.metadata), own.slots.length)
  }
  return { excess: Math.max(0, ledger.slots.length - limits.maxRunningJobs), waiting }
}

function isQueued({ spec, status }: Batch, { jobs, slots }: Dependents): boolean {
  const suspended = jobs.filter((job) => job.state === 'suspended' && !job.deleting && !isObsolete(status.work, job))
  return (
    slots.length < parallelCap(spec, status.work?.plan) &&
    suspended.some(({ uid }) => !slots.some(({ job }) => job === uid))
  )
}
