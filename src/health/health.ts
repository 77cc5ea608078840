// The answer to "does this object work now?". `judge.ts` gives it.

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

export const ready = (message: string): Health => ({ health: 'Ready', message })
export const progressing = (message: string): Health => ({ health: 'Progressing', message })
export const suspended = (message: string): Health => ({ health: 'Suspended', message })
export const unknown = (message: string): Health => ({ health: 'Unknown', message })
export const stale = (message: string): Health => ({ health: 'Progressing', message, isStale: true })

export function failed(message: string, more: Pick<Health, 'reason' | 'isFinal'> = {}): Health {
  return { health: 'Failed', message, ...more }
}

const WORST_FIRST: HealthState[] = ['Failed', 'Suspended', 'Progressing', 'Unknown', 'Ready']

/** The first of the worst. */
export function worstOf(signs: (Health | undefined)[]): Health | undefined {
  return WORST_FIRST.map((state) => signs.find((sign) => sign?.health === state)).find(Boolean)
}
