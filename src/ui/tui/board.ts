import type { Batch } from '../../api/batch.ts'
import type { BatchEvent } from '../../client/events.ts'
import type { Speed } from '../../client/speed.ts'

export interface Tracked extends Speed {
  batch: Batch
  /** The rate in each second that it has been watched running, oldest first. */
  rates: number[]
  sampledAt?: number
  removed?: boolean
}

const MAX_RATES = 200

/** The latest word on each batch, from the event stream. An entry keeps its identity, so a view can hold on to it. */
export class Board {
  readonly batches = new Map<string, Tracked>()
  synced = false
  #lost?: Error

  /** Says whether it was news. The same batch a second later can wait for the screen's own clock. */
  take(event: BatchEvent, now = Date.now()): boolean {
    const before = event.type === 'progress' && this.batches.get(event.batch.metadata.uid)?.batch
    this.#record(event, now)
    return event.type !== 'progress' || before !== event.batch
  }

  #record(event: BatchEvent, now: number): void {
    if (event.type === 'synced') this.synced = true
    if (event.type === 'connection') this.#lost = event.lost
    if (event.type === 'removed') {
      const tracked = this.batches.get(event.uid)
      if (tracked) tracked.removed = true
      this.batches.delete(event.uid)
    }
    if (event.type !== 'progress') return
    const tracked = this.track(event.batch)
    if (event.batch.metadata.generation < tracked.batch.metadata.generation) return
    Object.assign(tracked, { batch: event.batch, rate: event.rate, leftMs: event.leftMs })
    const second = Math.floor(now / 1000)
    if (event.rate === undefined || second === tracked.sampledAt) return
    tracked.sampledAt = second
    tracked.rates = [...tracked.rates.slice(1 - MAX_RATES), event.rate]
  }

  track(batch: Batch): Tracked {
    const tracked = this.batches.get(batch.metadata.uid) ?? { batch, rates: [] }
    this.batches.set(batch.metadata.uid, tracked)
    return tracked
  }

  get trouble(): string | undefined {
    return this.#lost && `Connection lost, trying again; this is the last that was seen. ${this.#lost.message}`
  }
}
