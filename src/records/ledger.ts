import * as z from 'zod'
import { count, dnsLabel } from '../api/fields.ts'

export const LEDGER_NAME = 'concur-ledger'

/** A value that is invalid in a request's path or selector could never be looked up, and would hold its slot for ever. */
const labelValue = (): z.ZodString => z.string().regex(/^[\w.-]{1,63}$/)

const slotSchema = z.object({
  /** The UID of the Job that may run. */
  job: labelValue(),
  batch: z.object({ namespace: dnsLabel(), name: labelValue(), uid: labelValue() }),
  task: labelValue(),
  round: count(),
  attempt: count(),
  admittedAt: count(),
})

const slotsSchema = z.object({ version: z.literal(1), slots: z.array(slotSchema) })

export type Slot = z.output<typeof slotSchema>

/** Every Job that may be at work. Written under its version, so that two leaders cannot both fill the last slot. */
export interface Ledger {
  slots: Slot[]
  /** Absent while the ledger does not exist. */
  version?: string
  /** What is stored cannot be read. It is rebuilt from the Jobs, like a ledger that was deleted. */
  damaged?: boolean
}

export function parseLedger(json: string | undefined, version: string): Ledger {
  try {
    return { slots: slotsSchema.parse(JSON.parse(json ?? '')).slots, version }
  } catch {
    return { slots: [], version, damaged: true }
  }
}
