import type { Problem } from '../api/status.ts'
import { ApiError } from '../kube/errors.ts'
import { backoffMs, pause } from '../kube/waiting.ts'
import { type Evidence, retryPolicy, Strikes } from './retry-policy.ts'

const BLOCKED_AFTER_MS = 3000
const WARM_UP_MS = 15_000

export interface Retried<T> {
  work(): Promise<T>
  /** An error's message, fit for the status. */
  describe(error: Error): string
  /** Targets of one type and namespace share a health check. */
  group: string
  checkHealth(): Promise<Evidence | undefined>
}

/** Applies the retry policy: an outage is waited out however long it lasts, and a target that fails alone is given up. */
export class Retrier {
  readonly #signal: AbortSignal
  readonly #onBlocked: (trouble: Problem | undefined) => void
  /** The targets whose last try met what may be an outage. */
  readonly #failing = new Set<Strikes>()
  #writes = 0
  readonly #checks = new Map<string, Promise<Evidence | undefined>>()
  #failingSince?: number
  #lastOutageAt = Number.NEGATIVE_INFINITY

  constructor(signal: AbortSignal, onBlocked: (trouble: Problem | undefined) => void) {
    this.#signal = signal
    this.#onBlocked = onBlocked
  }

  async keepTrying<T>(retried: Retried<T>): Promise<T> {
    const strikes = new Strikes()
    try {
      for (let failures = 1; ; failures++) {
        const writesBefore = this.#writes
        try {
          const result = await retried.work()
          // A target that needed no write says nothing about a webhook.
          if (result === 'changed') this.#writes++
          this.recovered()
          return result
        } catch (error) {
          const retry = retryPolicy(error)
          if (retry.kind === 'never') throw error
          if (retry.kind === 'whileWarmingUp' && Date.now() - this.#lastOutageAt >= WARM_UP_MS) throw error
          if (retry.kind === 'untilIsolated') this.#noteOutage(strikes, error, retried.describe(error as Error))
          await pause(backoffMs(failures), this.#signal)
          if (retry.kind !== 'untilIsolated' || failures === 1) continue
          const found = this.#writes > writesBefore ? 'write' : await this.#checkHealth(retried)
          if (strikes.add(retry.by, found, this.#failing.size === 1, Date.now())) throw error
        }
      }
    } finally {
      if (this.#failing.delete(strikes) && !this.#failing.size) this.recovered()
    }
  }

  /** The server has answered a write, or a watch. */
  recovered(): void {
    if (this.#failingSince === undefined) return
    this.#failingSince = undefined
    this.#onBlocked(undefined)
  }

  /** In an outage every target under way fails, and their checks must not multiply the requests. */
  #checkHealth({ group, checkHealth }: Retried<unknown>): Promise<Evidence | undefined> {
    const check = this.#checks.get(group) ?? checkHealth().finally(() => this.#checks.delete(group))
    this.#checks.set(group, check)
    return check
  }

  #noteOutage(strikes: Strikes, error: unknown, message: string): void {
    const now = Date.now()
    this.#failing.add(strikes)
    this.#lastOutageAt = now
    this.#failingSince ??= now
    if (now - this.#failingSince < BLOCKED_AFTER_MS) return
    const reason = error instanceof ApiError && error.code === 429 ? 'ServerBusy' : 'ServerUnavailable'
    this.#onBlocked({ reason, message })
  }
}
