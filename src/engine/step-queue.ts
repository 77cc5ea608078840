import { batchKey } from '../api/names.ts'
import { ApiError, isConflict, isGone, isTransient } from '../kube/errors.ts'
import { backoffMs } from '../kube/waiting.ts'
import { RecordError } from '../records/codec.ts'
import type { StepFailure } from './snapshot.ts'
import { type Step, stepKey } from './steps.ts'

interface QueuedStep {
  running: boolean
  notBefore: number
  errors: number
  failure?: StepFailure
}

/** How long a watch gets to show a step's effect before the step is taken again. */
const WATCH_DELAY_MS = 1000
const AFTER_CONFLICT_MS = 20
const ERRORS_BEFORE_BLOCKED = 3

/** Keeps each step from running twice at once, and from being repeated too soon. */
export class StepQueue {
  readonly #steps = new Map<string, QueuedStep>()

  get failures(): StepFailure[] {
    return [...this.#steps.values()].flatMap(({ failure }) => failure ?? [])
  }

  /** Returns those of the steps that may start now, and forgets the errors of steps that are no longer asked for. */
  start(steps: Step[], now: number): Step[] {
    const requested = new Map(steps.map((step) => [stepKey(step), step]))
    for (const [key, { running }] of this.#steps) if (!running && !requested.has(key)) this.#steps.delete(key)
    return [...requested].flatMap(([key, step]) => {
      const queued = this.#steps.get(key) ?? { running: false, notBefore: 0, errors: 0 }
      if (queued.running || queued.notBefore > now) return []
      this.#steps.set(key, { ...queued, running: true })
      return [step]
    })
  }

  succeeded(step: Step, isCached: boolean, now: number): void {
    this.#steps.set(stepKey(step), { running: false, notBefore: isCached ? 0 : now + WATCH_DELAY_MS, errors: 0 })
  }

  /** Returns how long until the step may be tried again. */
  failed(step: Step, error: unknown, now: number): number {
    const errors = (this.#steps.get(stepKey(step))?.errors ?? 0) + 1
    const stale = isStale(step, error)
    const wait = stale
      ? Math.min(WATCH_DELAY_MS, AFTER_CONFLICT_MS * errors)
      : backoffMs(errors, error instanceof ApiError ? error.retryAfterMs : 0)
    // A standby Job is not needed yet, so failing to create it blocks nothing.
    const harmless = stale || (step.kind === 'createJob' && step.standby)
    const badRecord = error instanceof RecordError
    const persistent = !harmless && (badRecord || !isTransient(error) || errors >= ERRORS_BEFORE_BLOCKED)
    const failure = persistent
      ? { kind: step.kind, batch: step.batch && batchKey(step.batch), message: (error as Error).message, badRecord }
      : undefined
    this.#steps.set(stepKey(step), { running: false, notBefore: now + wait, errors, failure })
    return wait
  }
}

/** The step was decided on an old snapshot, which a watch is about to correct. */
export function isStale(step: Step, error: unknown): boolean {
  return isConflict(error) || (isGone(error) && step.kind !== 'createJob')
}
