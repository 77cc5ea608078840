import { createCipheriv, randomBytes, randomUUID } from 'node:crypto'
import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'

const MAX_MEMORY_BYTES = 8 * 1024 * 1024
const openFiles = new FinalizationRegistry<number>(closeSync)

/**
 * A list of buffers that stays in memory while it is small, and goes on in a temporary file. They may be secret, so the
 * file has no name, and its key is kept in memory alone.
 */
export class Spool implements Iterable<Buffer> {
  readonly #entries: (Buffer | { position: number; length: number })[] = []
  #memoryBytes = 0
  #file?: { descriptor: number; key: Buffer; bytes: number }

  get length(): number {
    return this.#entries.length
  }

  /** Returns the buffer's index. */
  push(data: Buffer): number {
    if (this.#memoryBytes + data.length <= MAX_MEMORY_BYTES) {
      this.#memoryBytes += data.length
      // A copy of its own size: zlib hands out a slice of a larger buffer.
      return this.#entries.push(Buffer.from(data)) - 1
    }
    try {
      this.#file ??= this.#open()
      const { descriptor, key, bytes: position } = this.#file
      writeFileSync(descriptor, applyKeystream(key, position, data))
      this.#file.bytes += data.length
      return this.#entries.push({ position, length: data.length }) - 1
    } catch (error) {
      const { message } = error as Error
      throw new Error(`a plan this large needs a temporary file: ${message}. Set TMPDIR to a directory with free space`)
    }
  }

  at(index: number): Buffer {
    const entry = this.#entries[index]
    if (Buffer.isBuffer(entry)) return entry
    if (!entry || !this.#file) throw new RangeError(`the spool has no entry ${index}`)
    const data = Buffer.alloc(entry.length)
    readSync(this.#file.descriptor, data, 0, entry.length, entry.position)
    return applyKeystream(this.#file.key, entry.position, data)
  }

  *[Symbol.iterator](): Iterator<Buffer> {
    for (let index = 0; index < this.length; index++) yield this.at(index)
  }

  #open(): { descriptor: number; key: Buffer; bytes: number } {
    const path = join(tmpdir(), `concur-${randomUUID()}`)
    const descriptor = openSync(path, 'wx+', 0o600)
    openFiles.register(this, descriptor)
    unlinkSync(path)
    return { descriptor, key: randomBytes(32), bytes: 0 }
  }
}

/** Counter mode encrypts and decrypts alike. The entry's position keeps its counters apart from every other entry's. */
function applyKeystream(key: Buffer, position: number, data: Buffer): Buffer {
  const counter = Buffer.alloc(16)
  counter.writeBigUInt64BE(BigInt(position))
  return createCipheriv('aes-256-ctr', key, counter).update(data)
}
