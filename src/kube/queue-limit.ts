const MIN_REQUESTS = 2
/** The quickest answer of a server nearby is far below its mean. */
const MIN_LATENCY_MS = 20
const HEADROOM = 1.5
/** A request that takes longer stops counting, so that a few slow objects do not hold up the others. */
const PATIENCE_MS = 250
/** A queue of a few requests for each worker does not explain a latency that stays above this. */
const MAX_OWN_DELAY_MS = 80
const PERIOD_MS = 2000
const RECENT_PERIODS = 5

/** The latency of one kind of request, less the time that it queues behind our own. */
class UnloadedLatency {
  #lowestMs = Infinity
  #recentMeansMs: number[] = []
  #samples: number[] = []
  #periodStart?: number

  /** Following every rise would feed on itself: more requests at once make a full server slower still. */
  get ms(): number {
    const calmestMs = this.#recentMeansMs.length ? Math.min(...this.#recentMeansMs) : 0
    return calmestMs > MAX_OWN_DELAY_MS ? calmestMs : this.#lowestMs
  }

  add(latencyMs: number, now: number): void {
    this.#lowestMs = Math.min(this.#lowestMs, latencyMs)
    this.#periodStart ??= now
    this.#samples.push(latencyMs)
    if (now - this.#periodStart < PERIOD_MS) return
    const meanMs = this.#samples.reduce((sum, sample) => sum + sample) / this.#samples.length
    this.#recentMeansMs = [...this.#recentMeansMs, meanMs].slice(-RECENT_PERIODS)
    this.#samples = []
    this.#periodStart = now
  }
}

/**
 * Keeps a worker's requests from piling up in a server that has fallen behind. A rate takes only rate × latency
 * requests at once. More would finish no sooner, and other clients would have to queue behind them.
 */
export class QueueLimit {
  /** The requests in flight, oldest first. */
  readonly #sent = new Set<{ at: number }>()
  readonly #latencyByKind = new Map<string, UnloadedLatency>()

  get inFlight(): number {
    return this.#sent.size
  }

  /** Returns the function to call when the request has ended. */
  add(now: number): () => void {
    const request = { at: now }
    this.#sent.add(request)
    return () => void this.#sent.delete(request)
  }

  noteSuccess(kind: string, started: number, now: number): void {
    const latency = this.#latencyByKind.get(kind) ?? new UnloadedLatency()
    this.#latencyByKind.set(kind, latency)
    latency.add(now - started, now)
  }

  /** How long until there is room for another request, unless one ends first. */
  msUntilRoom(now: number, qps: number): number {
    const latencyMs = Math.max(MIN_LATENCY_MS, ...[...this.#latencyByKind.values()].map(({ ms }) => ms))
    const limit = Math.max(MIN_REQUESTS, Math.round((HEADROOM * qps * latencyMs) / 1000))
    const oldestThatCounts = [...this.#sent].at(-limit)
    return oldestThatCounts ? oldestThatCounts.at + PATIENCE_MS - now : 0
  }
}
