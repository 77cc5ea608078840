import { type Batch, type BatchRef, isWellFormed, type MalformedBatch } from '../api/batch.ts'
import { type Attempt, taskKey } from '../api/names.ts'
import type { Work } from '../api/status.ts'
import { type Checkpoint, parseCheckpoint } from '../records/checkpoint.ts'
import { RecordError } from '../records/codec.ts'
import type { Ledger } from '../records/ledger.ts'
import { isPast } from './batch-snapshot.ts'
import type { Grant, Job } from './launcher.ts'

const ORPHAN_REPORT_MS = 600_000

/** What the watches and the engine's own steps have shown so far. */
export class Cache {
  readonly batches = new Map<string, Batch | MalformedBatch>()
  readonly jobs = new Map<string, Job>()
  readonly grants = new Map<string, Grant>()
  readonly reports = new Map<string, Checkpoint>()
  readonly finals = new Map<string, Checkpoint | null>()
  readonly over = new Set<string>()
  readonly statusWrittenAt = new Map<string, number>()
  ledger: Ledger = { slots: [] }
  readonly #heard = new Map<string, { batch: BatchRef; task: string; at: number }>()

  setBatch(batch: Batch | MalformedBatch): void {
    const { uid, resourceVersion } = batch.metadata
    if (!isOlder(resourceVersion, this.batches.get(uid)?.metadata.resourceVersion)) this.batches.set(uid, batch)
  }

  /** The answer to our own write, which may arrive after the watch has shown the batch's deletion. */
  updateBatch(batch: Batch | MalformedBatch): void {
    if (this.batches.has(batch.metadata.uid)) this.setBatch(batch)
  }

  deleteBatch(uid: string): void {
    this.batches.delete(uid)
    this.statusWrittenAt.delete(uid)
  }

  setLedger(ledger: Ledger): void {
    if (!isOlder(ledger.version, this.ledger.version)) this.ledger = ledger
  }

  setReport(batch: BatchRef, task: string, data: Buffer): void {
    try {
      this.reports.set(taskKey(batch, task), parseCheckpoint(task, data))
      this.#heard.set(taskKey(batch, task), { batch, task, at: Date.now() })
    } catch (error) {
      // It fails its batch when the Job's result is read.
      if (!(error instanceof RecordError)) throw error
    }
  }

  /** Drops what no step can need again. A report can be far ahead of its batch's watch, and is never sent twice. */
  tidy(now: number): void {
    const known = new Set([...this.jobs.keys(), ...this.ledger.slots.map(({ job }) => job)])
    for (const uid of this.finals.keys()) if (!known.has(uid)) this.finals.delete(uid)
    for (const uid of this.over) if (!known.has(uid)) this.over.delete(uid)

    for (const [key, { batch, task, at }] of this.#heard) {
      const owner = this.batches.get(batch.uid)
      const report = this.reports.get(key)
      const isSpent =
        report && owner && isWellFormed(owner)
          ? isTakenIn(owner.status.work, { ...report, batch, task })
          : now - at > ORPHAN_REPORT_MS
      if (!isSpent) continue
      this.reports.delete(key)
      this.#heard.delete(key)
    }
  }
}

function isTakenIn(work: Work | undefined, attempt: Attempt): boolean {
  // The plugin's report of its plan belongs to no round.
  return attempt.task === 'plan' ? Boolean(work?.plan) : isPast(work, attempt)
}

/** A watch can deliver an event after the answer to a later write. The versions of one object only rise. */
function isOlder(version: string | undefined, than: string | undefined): boolean {
  if (version === undefined || than === undefined) return false
  return version.length === than.length ? version < than : version.length < than.length
}
