import * as z from 'zod'
import type { BatchRef } from '../api/batch.ts'
import { ignoring } from '../api/requests.ts'
import { isConflict } from '../kube/errors.ts'
import { pack, unpack } from './codec.ts'
import type { Store } from './store.ts'

const survivorsSchema = z.array(z.tuple([z.string(), z.array(z.string())]))

/**
 * For each deleted or terminating namespace that the user could list before a round, the UIDs of the objects that
 * were still stored in it. Every other planned object of that namespace is gone.
 */
export type Survivors = Map<string, string[]>

const recordId = (round: number): string => `survivors-${round}`

export async function putSurvivors(store: Store, batch: BatchRef, round: number, survivors: Survivors): Promise<void> {
  // An earlier list for this round is still true, since a deleted UID never comes back.
  await store.putRecord(batch, recordId(round), pack([...survivors])).catch(ignoring(isConflict))
}

/** Without the record nothing is known to be gone. */
export async function readSurvivors(store: Store, batch: BatchRef, round: number): Promise<Survivors> {
  const stored = await store.getRecord(batch, recordId(round))
  return new Map(stored && unpack(recordId(round), stored.data, survivorsSchema))
}
