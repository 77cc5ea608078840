const FIRST_LIMIT = 25
const MAX_GROWTH = 8
/** Objects stored in one version come in runs, so another version's measured speed is soon out of date. */
const CHUNKS_BETWEEN_PROBES = 4
/** The size to aim for. A parsed chunk can take ten times as much memory. */
const CHUNK_BYTES = 2 * 1024 * 1024
/** Large objects can follow small ones, so a chunk is cut off at this size and asked for again with a lower limit. */
const MAX_CHUNK_BYTES = 3 * CHUNK_BYTES

interface Version {
  path: string
  msPerObject: number
  /** How many chunks had been read when this version was last tried. */
  triedAt: number
}

/**
 * Chooses the API version and the size of a list's next request. The server converts, one by one, each object that
 * is stored in another version than the one asked for, and only trying shows which those are.
 */
export class ChunkTuner {
  readonly #chunkSize: number
  readonly #targetMs: number
  /** The version in use comes first. */
  #versions: Version[]
  #chunks = 0
  #limit: number
  /** How many of the next objects were in a request that failed. Requests stay small until the list is past them. */
  #suspectObjects = 0

  constructor(paths: string[], chunkSize: number, deadlineMs: number) {
    if (paths.length === 0) throw new RangeError('a list needs a path')
    this.#versions = paths.map((path) => ({ path, msPerObject: Infinity, triedAt: -Infinity }))
    this.#chunkSize = chunkSize
    this.#targetMs = deadlineMs / 5
    this.#limit = Math.min(FIRST_LIMIT, chunkSize)
  }

  get path(): string {
    return this.#current.path
  }

  get limit(): number {
    return this.#limit
  }

  /** One object cannot be split, and neither can the list of a server that ignores the limit. */
  get maxBytes(): number | undefined {
    return this.#limit > 1 ? MAX_CHUNK_BYTES : undefined
  }

  get versions(): number {
    return this.#versions.length
  }

  succeeded(objects: number, elapsedMs: number, bytes = 0): void {
    const current = this.#current
    current.msPerObject = elapsedMs / Math.max(objects, 1)
    current.triedAt = ++this.#chunks
    const growth = Math.min(MAX_GROWTH, this.#targetMs / Math.max(elapsedMs, 1))
    this.#suspectObjects = Math.max(0, this.#suspectObjects - this.#limit)
    const maxLimit = this.#suspectObjects > 0 ? Math.min(FIRST_LIMIT, this.#chunkSize) : this.#chunkSize
    const fitting = objects && bytes ? Math.floor((objects * CHUNK_BYTES) / bytes) : Infinity
    this.#limit = Math.max(1, Math.min(maxLimit, fitting, Math.round(this.#limit * growth)))
    if (elapsedMs < this.#targetMs / 3) return
    const better =
      this.#versions.find((other) => this.#chunks - other.triedAt >= CHUNKS_BETWEEN_PROBES) ??
      this.#versions.find((other) => other.msPerObject < current.msPerObject / 2)
    if (!better) return
    this.#versions = [better, ...this.#versions.filter((other) => other !== better)]
    this.#limit = Math.min(this.#limit, FIRST_LIMIT)
  }

  failed(): void {
    const current = this.#current
    current.msPerObject = Infinity
    // This version may be fast up to the object that fails, so it is tried again as soon as another version is slow.
    current.triedAt = -Infinity
    this.#suspectObjects = Math.max(this.#suspectObjects, this.#limit)
    this.#versions = [...this.#versions.slice(1), current]
    this.#limit = Math.min(FIRST_LIMIT, Math.ceil(this.#limit / 5))
  }

  overflowed(): void {
    this.#limit = Math.ceil(this.#limit / MAX_GROWTH)
  }

  /** Gives up the version in use, unless it is the last. */
  dropVersion(): boolean {
    if (this.#versions.length === 1) return false
    this.#versions.shift()
    this.#limit = Math.min(this.#limit, FIRST_LIMIT)
    return true
  }

  get #current(): Version {
    return this.#versions[0] as Version
  }
}
