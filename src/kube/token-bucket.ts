/** Credit that a late timer may catch up on. It is also the whole burst. */
const SLACK_MS = 100
const MIN_DEBT_LIMIT = 10

/** A rate of 0 is no ceiling. */
export class TokenBucket {
  #perMs = 0
  #tokens = 1
  #filledAt?: number
  #borrowed = 0

  setRate(perSecond: number, now: number): void {
    this.#fill(now)
    this.#perMs = perSecond / 1000
  }

  msUntilToken(now: number): number {
    this.#fill(now)
    return this.#perMs === 0 || this.#tokens >= 1 - 1e-9 ? 0 : (1 - this.#tokens) / this.#perMs
  }

  take(now: number): void {
    this.#filledAt ??= now
    this.#borrowed = 0
    if (this.#perMs > 0) this.#tokens--
  }

  /** Debt between two takes is limited, or steady borrowing at a low rate would starve those who wait. */
  borrow(now: number): void {
    this.#filledAt ??= now
    this.#fill(now)
    if (this.#perMs > 0 && ++this.#borrowed <= Math.max(MIN_DEBT_LIMIT, this.#perMs * 1000)) this.#tokens--
  }

  #fill(now: number): void {
    if (this.#filledAt === undefined) return
    this.#tokens = Math.min(1 + this.#perMs * SLACK_MS, this.#tokens + (now - this.#filledAt) * this.#perMs)
    this.#filledAt = now
  }
}
