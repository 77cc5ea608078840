// The answer to "does this object work now?". `judge.ts` gives it.
import { clip, safeLine } from '../text/safe.ts'

const MAX_MESSAGE_CHARS = 500

export type HealthState = 'Ready' | 'Progressing' | 'Failed' | 'Suspended' | 'Unknown'

export interface Health {
  health: HealthState
  /** One line, in the controller's own words where it has any. */
  message: string
  /** For a failure: the reason that the target fails with. */
  reason?: string
  /** For a failure: its controller has stopped working on it, so it need not keep a slot. */
  isFinal?: boolean
  /** The status is about an earlier generation of the spec. */
  isStale?: boolean
  /** It is suspended because its own spec says so, and not by its controller. */
  isBySpec?: boolean
}

/** The fields of a spec that, when true, stop its controller from acting on it. */
export const SUSPEND_FIELDS = ['suspend', 'suspended', 'paused']

export const ready = (message: string): Health => create('Ready', message)
export const progressing = (message: string): Health => create('Progressing', message)
export const suspended = (message: string): Health => create('Suspended', message)
export const unknown = (message: string): Health => create('Unknown', message)
export const stale = (message: string): Health => ({ ...progressing(message), isStale: true })

export function failed(message: string, more: Pick<Health, 'reason' | 'isFinal'> = {}): Health {
  return { ...create('Failed', message), ...more }
}

/** A message holds text from the object, which can be of any length and have any character. */
function create(health: HealthState, message: string): Health {
  return { health, message: clip(safeLine(clip(message, MAX_MESSAGE_CHARS)), MAX_MESSAGE_CHARS) }
}

const WORST_FIRST: HealthState[] = ['Failed', 'Suspended', 'Progressing', 'Unknown', 'Ready']

/** The first of the worst. */
export function worstOf(signs: (Health | undefined)[]): Health | undefined {
  return WORST_FIRST.map((state) => signs.find((sign) => sign?.health === state)).find(Boolean)
}
