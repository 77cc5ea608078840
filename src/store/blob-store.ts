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

/** Files in boxes: one box for each batch. */
export interface BlobStore {
  boxes(): string[]
  read(box: string, file: string): Buffer | undefined
  write(box: string, file: string, data: Buffer): void
  remove(box: string): void
}

/** Lasts as long as the process, and leaves nothing behind. */
export function memoryBlobStore(): BlobStore {
  const spool = new Spool()
  const boxes = new Map<string, Map<string, Buffer | number>>()
  return {
    boxes: () => [...boxes.keys()],
    read(box, file) {
      const found = boxes.get(box)?.get(file)
      return typeof found === 'number' ? spool.at(found) : found
    },
    write(box, file, data) {
      const files = boxes.get(box) ?? new Map()
      // A spool frees nothing, so it takes no second version. Only small records are replaced: the batch and checkpoints.
      boxes.set(box, files.set(file, files.has(file) ? Buffer.from(data) : spool.push(data)))
    },
    remove: (box) => void boxes.delete(box),
  }
}

/** Readable by its user alone, since it holds patches and earlier values. */
export function directoryBlobStore(folder: string): BlobStore {
  return {
    boxes: () => unlessMissing(() => readdirSync(folder)) ?? [],
    read: (box, file) => unlessMissing(() => readFileSync(join(folder, box, file))),
    write(box, file, data) {
      if (mkdirSync(join(folder, box), { recursive: true, mode: 0o700 })) syncFolder(folder)
      const draft = join(folder, box, `.${file}.draft`)
      const descriptor = openSync(draft, 'w', 0o600)
      try {
        writeFileSync(descriptor, data)
        // An earlier value must be on disk before the write that it guards is sent.
        fsyncSync(descriptor)
      } finally {
        closeSync(descriptor)
      }
      renameSync(draft, join(folder, box, file))
      syncFolder(join(folder, box))
    },
    remove: (box) => rmSync(join(folder, box), { recursive: true, force: true }),
  }
}

/** Until then, a power cut can lose a new name. Windows has no such call. */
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
