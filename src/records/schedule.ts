// A plan's waves and groups. They can be far too many for the Batch's status, which holds only this record's digest.

import * as z from 'zod'
import type { BatchRef } from '../api/batch.ts'
import { count } from '../api/fields.ts'
import { MAX_WAVES } from '../api/order.ts'
import { unpack } from './codec.ts'
import { getPlanRecord } from './plan.ts'
import type { Store } from './store.ts'

const waveSchema = z.object({ name: z.string(), firstPage: count(), targets: count() })

const scheduleSchema = z.object({
  /** In order, from page 0, and none empty. No waves at all if the batch only has groups. */
  waves: z.array(waveSchema).max(MAX_WAVES),
  /** For each key of `maxPer`, a number for each page. Pages with the same number are in one group. */
  groups: z.array(z.object({ key: z.string(), ofPage: z.array(count()) })),
})

export type Wave = z.output<typeof waveSchema>
export type Schedule = z.output<typeof scheduleSchema>

export async function readSchedule(store: Store, batch: BatchRef, digest: string): Promise<Schedule> {
  return unpack('schedule', await getPlanRecord(store, batch, digest), scheduleSchema)
}
