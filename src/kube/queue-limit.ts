const MIN_REQUESTS = 2
const HEADROOM = 1.5
/** A request that takes longer stops counting, so that a few slow objects do not hold up the others. */
const PATIENCE_MS = 250

/**
 * Keeps a worker's requests from piling up in a server that has fallen behind for a moment. A rate takes only
 * rate × latency requests at once. More would finish no sooner, and other clients would have to queue behind them.
 */
export class QueueLimit {
  /** The requests in flight, oldest first. */
  readonly #sent = new Set<{ at: number }>()

  /** Returns the function to call when the request has ended. */
  add(now: number): () => void {
    const request = { at: now }
    this.#sent.add(request)
    return () => void this.#sent.delete(request)
  }

  /** How long until there is room for another request, unless one ends first. */
  msUntilRoom(now: number, qps: number, latencyMs: number): number {
    const limit = Math.max(MIN_REQUESTS, Math.ceil((HEADROOM * qps * latencyMs) / 1000))
    if (this.#sent.size < limit) return 0
    const oldestThatCounts = [...this.#sent].at(-limit) as { at: number }
    return oldestThatCounts.at + PATIENCE_MS - now
  }
}
