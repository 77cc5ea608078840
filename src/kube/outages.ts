import type { IncomingMessage } from 'node:http'
import type { Socket } from 'node:net'

/** An API server cannot restart in less time than this. */
const MIN_RESTART_MS = 1000

/**
 * Keeps the time at which the server was last seen to be down, or may just have come back. A restart can fall between
 * two requests, so that none fails. It then shows only in the connections, none of which outlives it.
 */
export class OutageTracker {
  #lastOutageAt = Number.NEGATIVE_INFINITY
  readonly #open = new Set<Socket>()
  /** The connections that the server has said it will close after its response. */
  readonly #singleUse = new WeakSet<Socket>()
  #wasCut = false
  #lastClosedAt = Number.POSITIVE_INFINITY

  get lastOutageAt(): number {
    return this.#lastOutageAt
  }

  /** A request got no answer. */
  noteFailure(): void {
    this.#lastOutageAt = Date.now()
  }

  noteResponse({ socket, statusCode = 0, headers }: IncomingMessage): void {
    if (statusCode >= 500) this.noteFailure()
    if (headers.connection?.toLowerCase() === 'close') this.#singleUse.add(socket)
    if (!this.#open.has(socket)) this.#noteNewConnection(socket)
  }

  #noteNewConnection(socket: Socket): void {
    const wasOutOfTouch = !this.#open.size && Date.now() - this.#lastClosedAt > MIN_RESTART_MS
    if (this.#wasCut || wasOutOfTouch) this.#lastOutageAt = Date.now()
    this.#wasCut = false
    this.#open.add(socket)
    let isEndedByServer = false
    socket.once('end', () => {
      isEndedByServer = true
    })
    socket.once('close', (hadError) => {
      this.#open.delete(socket)
      const wasAnnounced = this.#singleUse.has(socket)
      this.#wasCut ||= (isEndedByServer || hadError) && !wasAnnounced
      this.#lastClosedAt = wasAnnounced ? Number.POSITIVE_INFINITY : Date.now()
    })
  }
}
