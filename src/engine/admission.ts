import type { Batch } from '../api/batch.ts'
import { type Attempt, batchKey, toBatchRef } from '../api/names.ts'
import type { Slot } from '../records/ledger.ts'
import type { Job } from './launcher.ts'

/** A batch's suspended Jobs that it wants to run, in order. */
export interface Queue {
  batch: Batch
  jobs: Job[]
}

export function slotFor({ uid, batch, task, round, attempt }: Attempt & { uid: string }, now: number): Slot {
  return { job: uid, batch: toBatchRef(batch), task, round, attempt, admittedAt: now }
}

/**
 * Fills free slots under both caps. Each goes to the batch that holds fewest, so that a small batch gets the next one
 * however large the others are. Among equals, one that has never run comes first, and then the one that waited longest.
 */
export function admit(
  held: Slot[],
  queues: Queue[],
  options: { cap: number; now: number; ageRank(job: Job): number },
): Slot[] {
  const slots = [...held]
  const counts = new Map<string, number>()
  for (const { batch } of held) counts.set(batchKey(batch), (counts.get(batchKey(batch)) ?? 0) + 1)
  const claims = queues.map(({ batch, jobs }) => ({
    batch,
    jobs: [...jobs],
    holds: counts.get(batchKey(batch.metadata)) ?? 0,
  }))
  type Claim = (typeof claims)[number]
  const hasRun = ({ batch }: Claim): number => Number(Boolean(batch.status.startTime))
  const age = ({ jobs: [job] }: Claim): number => (job ? options.ageRank(job) : 0)

  while (slots.length < options.cap) {
    const [claim] = claims
      .filter(({ batch, jobs, holds }) => jobs.length && holds < batch.spec.maxParallel)
      .sort((a, b) => a.holds - b.holds || hasRun(a) - hasRun(b) || age(a) - age(b))
    const job = claim?.jobs.shift()
    if (!claim || !job) break
    slots.push(slotFor(job, options.now))
    claim.holds++
  }
  return slots
}
