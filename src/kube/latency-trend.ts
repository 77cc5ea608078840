const MIN_PERIOD_MS = 500
const FEWEST_SAMPLES = 3
/** Slow is both several times the usual and slower by a margin that a busy machine's jitter does not reach. */
const SLOW_FACTOR = 3
const SLOW_MARGIN_MS = 250

/** Tells a lasting rise in latency from jitter, by the median of each period. */
export class LatencyTrend {
  #samples: number[] = []
  #periodStart?: number
  #usualMs = Infinity
  #medianMs = 0
  #slowPeriods = 0

  get slow(): boolean {
    return this.#slowPeriods > 1
  }

  /** Whether this sample ends a period. */
  add(latencyMs: number, now: number): boolean {
    this.#periodStart ??= now
    this.#samples.push(latencyMs)
    if (this.#samples.length < FEWEST_SAMPLES || now - this.#periodStart < MIN_PERIOD_MS) return false
    this.#medianMs = this.#samples.sort((a, b) => a - b)[this.#samples.length >> 1] as number
    this.#samples = []
    this.#periodStart = now
    this.#usualMs = Math.min(this.#usualMs, this.#medianMs)
    const slow = this.#medianMs > Math.max(this.#usualMs * SLOW_FACTOR, this.#usualMs + SLOW_MARGIN_MS)
    this.#slowPeriods = slow ? this.#slowPeriods + 1 : 0
    return true
  }

  /** For latency that stays high under the least load: it is not of our making, so it slowly becomes the usual. */
  getUsedToIt(): void {
    this.#usualMs += (this.#medianMs - this.#usualMs) / 10
  }
}
