// An undo's plan holds no copy of the objects. It says where the batch that deleted them has each one.
import * as z from 'zod'
import { count } from '../api/fields.ts'
import { readContent } from './backup.ts'
import { computeDigest, RecordError, unpackedBytes } from './codec.ts'
import { ReadCache } from './read-cache.ts'
import { type Intent, unpackIntents } from './segments.ts'
import type { Store } from './store.ts'

export const backupRefSchema = z.object({
  /** It is in the undo's own namespace. */
  batch: z.object({ name: z.string(), uid: z.string() }),
  segment: z.object({ id: z.string(), digest: z.string() }),
  /** The target's index in its page. */
  index: count(),
})
export type BackupRef = z.output<typeof backupRefSchema>

/** Resolves to the object's JSON. */
export type BackupReader = (ref: BackupRef) => Promise<string>

export function backupReader(store: Store, namespace: string): BackupReader {
  const cache = new ReadCache<Map<number, Intent | null>>()
  return async ({ batch, segment: { id, digest }, index }) => {
    const owner = { ...batch, namespace }
    const lost = (fault: string): RecordError =>
      new RecordError(`the backup of batch ${batch.name} cannot be read: its record ${id} ${fault}`)
    const intents = await cache.get(digest, async () => {
      const stored = await store.getRecord(owner, id, { secret: true })
      if (!stored) throw lost('is missing. Was that batch removed?')
      if (computeDigest(stored.data) !== digest) throw lost('has been altered')
      return { value: unpackIntents(id, stored.data), bytes: unpackedBytes(stored.data) }
    })
    const backup = intents.get(index)?.backup
    if (!backup) throw lost('lacks the object')
    return readContent(store, owner, backup.content)
  }
}
