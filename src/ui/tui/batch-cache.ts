import type { Batch } from '../../api/batch.ts'
import type { BatchEvent } from '../../client/batches/events.ts'
import type { Speed } from '../../client/batches/speed.ts'

export interface CachedBatch extends Speed {
  batch: Batch
  /** One sample for each second that the batch was seen running, oldest first. */
  rates: number[]
  sampledAt?: number
  removed?: boolean
}

const MAX_RATES = 200

/** The latest state of each batch, like an informer's cache. Entries are updated in place, so a view can keep one. */
export class BatchCache {
  readonly batches = new Map<string, CachedBatch>()
  synced = false
  #lost?: Error

  /** Returns whether to redraw now. An unchanged batch is reported each second, and can wait for the screen's timer. */
  update(event: BatchEvent): boolean {
    if (event.type === 'progress') return this.#updateBatch(event.batch, event)
    if (event.type === 'synced') this.synced = true
    if (event.type === 'connection') this.#lost = event.lost
    if (event.type === 'removed') {
      const cached = this.batches.get(event.uid)
      if (cached) cached.removed = true
      this.batches.delete(event.uid)
    }
    return true
  }

  #updateBatch(batch: Batch, { rate, leftMs }: Speed): boolean {
    const changed = this.batches.get(batch.metadata.uid)?.batch !== batch
    const cached = this.track(batch)
    // The watch can lag behind the answer to a change that a key made.
    if (batch.metadata.generation < cached.batch.metadata.generation) return changed
    Object.assign(cached, { batch, rate, leftMs })
    const second = Math.floor(Date.now() / 1000)
    if (rate !== undefined && second !== cached.sampledAt)
      Object.assign(cached, { sampledAt: second, rates: [...cached.rates.slice(1 - MAX_RATES), rate] })
    return changed
  }

  track(batch: Batch): CachedBatch {
    const cached = this.batches.get(batch.metadata.uid) ?? { batch, rates: [] }
    this.batches.set(batch.metadata.uid, cached)
    return cached
  }

  get connectionAlert(): string | undefined {
    return this.#lost && `Connection lost, trying again; this is the last that was seen. ${this.#lost.message}`
  }
}
