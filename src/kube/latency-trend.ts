const MIN_PERIOD_MS = 500
const MIN_SAMPLES = 3
/** A period is slow if its median passes the baseline by this factor, and by a margin that jitter does not reach. */
const SLOW_FACTOR = 3
const SLOW_MARGIN_MS = 250

/** Tells a lasting rise in latency from jitter, by the median of each period. */
export class LatencyTrend {
  #samples: number[] = []
  #periodStart?: number
  #baselineMs = Infinity
  #medianMs = 0
  #slowPeriods = 0

  get slow(): boolean {
    return this.#slowPeriods > 1
  }

  /** Whether this sample ends a period. */
  add(latencyMs: number, now: number): boolean {
    this.#periodStart ??= now
    this.#samples.push(latencyMs)
    if (this.#samples.length < MIN_SAMPLES || now - this.#periodStart < MIN_PERIOD_MS) return false
    this.#medianMs = this.#samples.sort((a, b) => a - b)[this.#samples.length >> 1] as number
    this.#samples = []
    this.#periodStart = now
    this.#baselineMs = Math.min(this.#baselineMs, this.#medianMs)
    const slow = this.#medianMs > Math.max(this.#baselineMs * SLOW_FACTOR, this.#baselineMs + SLOW_MARGIN_MS)
    this.#slowPeriods = slow ? this.#slowPeriods + 1 : 0
    return true
  }

  /** Latency that stays high with one request in flight is not caused by us, so the baseline moves towards it. */
  raiseBaseline(): void {
    this.#baselineMs += (this.#medianMs - this.#baselineMs) / 10
  }
}
