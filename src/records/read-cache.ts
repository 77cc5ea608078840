const MAX_CACHED_BYTES = 4 * 1024 * 1024

/** Keeps the records that were used last, up to a size, and reads the others again one at a time. */
export class ReadCache<T> {
  readonly #cached = new Map<string, { value: T; bytes: number }>()
  #bytes = 0
  #reading: Promise<unknown> = Promise.resolve()

  async get(key: string, read: () => Promise<{ value: T; bytes: number }>): Promise<T> {
    const hit = this.#cached.get(key)
    if (hit) return this.#keep(key, hit)
    const result = this.#reading.then(async () => this.#keep(key, this.#cached.get(key) ?? (await read())))
    // The queue drops the value, which would otherwise stay in memory after it has left the cache.
    this.#reading = Promise.allSettled([result]).then(() => undefined)
    return result
  }

  hasRoomFor(bytes: number): boolean {
    return this.#bytes + bytes <= MAX_CACHED_BYTES
  }

  #keep(key: string, entry: { value: T; bytes: number }): T {
    if (!this.#cached.delete(key)) this.#bytes += entry.bytes
    for (const [oldest, { bytes }] of this.#cached) {
      if (this.hasRoomFor(0)) break
      this.#cached.delete(oldest)
      this.#bytes -= bytes
    }
    this.#cached.set(key, entry)
    return entry.value
  }
}
