import type { Change } from '../diff/changes.ts'
import type { Identity } from '../records/plan.ts'

/** Makes the attempt a server dry run, and is told what each write would do. */
export type Preview = (target: Identity, effect: string | Change[]) => void
