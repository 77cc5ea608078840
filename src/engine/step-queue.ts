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
const ECHO_MS = 1000
const AFTER_CONFLICT_MS = 20
const ERRORS_BEFORE_BLOCKED = 3

/** Keeps each step from running twice at once, and from being repeated too soon. */
export class StepQueue {
  readonly #all = new Map<string, QueuedStep>()

  get failures(): StepFailure[] {
    return [...this.#all.values()].flatMap(({ failure }) => failure ?? [])
  }

  /** Of the steps that are wanted now, those to start. Forgets the others' history. */
  due(steps: Step[], now: number): Step[] {
    const wanted = new Map(steps.map((step) => [stepKey(step), step]))
    for (const [key, { running }] of this.#all) if (!running && !wanted.has(key)) this.#all.delete(key)
    return [...wanted].flatMap(([key, step]) => {
      const pursuit = this.#all.get(key) ?? { running: false, notBefore: 0, errors: 0 }
      if (pursuit.running || pursuit.notBefore > now) return []
      this.#all.set(key, { ...pursuit, running: true })
      return [step]
    })
  }

  succeeded(step: Step, shown: boolean, now: number): void {
    this.#all.set(stepKey(step), { running: false, notBefore: shown ? 0 : now + ECHO_MS, errors: 0 })
  }

  /** Returns how long until the step may be tried again. */
  failed(step: Step, error: unknown, now: number): number {
    const errors = (this.#all.get(stepKey(step))?.errors ?? 0) + 1
    const stale = isStale(step, error)
    const wait = stale
      ? Math.min(ECHO_MS, AFTER_CONFLICT_MS * errors)
      : backoffMs(errors, error instanceof ApiError ? error.retryAfterMs : 0)
    // A Job that is not needed yet blocks nothing.
    const harmless = stale || (step.kind === 'createJob' && step.ahead)
    const badRecord = error instanceof RecordError
    const lasting = !harmless && (badRecord || !isTransient(error) || errors >= ERRORS_BEFORE_BLOCKED)
    const failure = lasting
      ? { kind: step.kind, batch: step.batch && batchKey(step.batch), message: (error as Error).message, badRecord }
      : undefined
    this.#all.set(stepKey(step), { running: false, notBefore: now + wait, errors, failure })
    return wait
  }
}

/** The step was decided on an old snapshot, which a watch is about to correct. */
export function isStale(step: Step, error: unknown): boolean {
  return isConflict(error) || (isGone(error) && step.kind !== 'createJob')
}
