import {
  closeSync,
  fsyncSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import { Spool } from '../records/spool.ts'

/** Named files, grouped by the name of their batch. */
export interface BlobStore {
  batches(): string[]
  read(batch: string, file: string): Buffer | undefined
  write(batch: string, file: string, data: Buffer): void
  remove(batch: string): void
}

/** Lasts as long as the process, and leaves nothing behind. */
export function memoryBlobStore(): BlobStore {
  const spool = new Spool()
  const batches = new Map<string, Map<string, Buffer | number>>()
  return {
    batches: () => [...batches.keys()],
    read(batch, file) {
      const found = batches.get(batch)?.get(file)
      return typeof found === 'number' ? spool.at(found) : found
    },
    write(batch, file, data) {
      const files = batches.get(batch) ?? new Map()
      // A spool frees nothing, so a replaced file stays out of it. Only small records are replaced: the batch and checkpoints.
      batches.set(batch, files.set(file, files.has(file) ? Buffer.from(data) : spool.push(data)))
    },
    remove: (batch) => void batches.delete(batch),
  }
}

/** Readable by its user alone, since it holds patches and earlier values. */
export function directoryBlobStore(folder: string): BlobStore {
  return {
    batches: () => unlessMissing(() => readdirSync(folder)) ?? [],
    read: (batch, file) => unlessMissing(() => readFileSync(join(folder, batch, file))),
    write(batch, file, data) {
      if (mkdirSync(join(folder, batch), { recursive: true, mode: 0o700 })) syncFolder(folder)
      const temporary = join(folder, batch, `.${file}.draft`)
      // An earlier value must be on disk before the write that it guards is sent.
      writeFileSync(temporary, data, { mode: 0o600, flush: true })
      renameSync(temporary, join(folder, batch, file))
      syncFolder(join(folder, batch))
    },
    remove: (batch) => rmSync(join(folder, batch), { recursive: true, force: true }),
  }
}

/** Until its folder is synced, a power cut can lose a new file. Windows has no such call. */
function syncFolder(path: string): void {
  if (process.platform === 'win32') return
  const descriptor = openSync(path, 'r')
  try {
    fsyncSync(descriptor)
  } finally {
    closeSync(descriptor)
  }
}

export function unlessMissing<T>(read: () => T): T | undefined {
  try {
    return read()
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException
    if (code === 'ENOENT' || code === 'ENOTDIR') return undefined
    throw error
  }
}
