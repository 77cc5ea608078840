import { isWellFormed } from '../api/batch.ts'
import { type Attempt, pageNumber } from '../api/names.ts'
import { hasCheckpoint, type Work } from '../api/status.ts'
import { isNotFound } from '../kube/errors.ts'
import { type Checkpoint, takeOver } from '../records/checkpoint.ts'
import { RecordError } from '../records/codec.ts'
import { readPageCheckpoint } from '../records/continuity.ts'
import type { Store } from '../records/store.ts'
import { isPast } from './batch-snapshot.ts'
import type { Cache } from './cache.ts'
import type { Launcher } from './launcher.ts'
import { readResult } from './result.ts'
import { recordRun } from './run-record.ts'
import type { Step } from './steps.ts'

export interface World {
  store: Store
  launcher: Launcher
}

/** Takes one step. Resolves to whether the cache already shows its effect; if not, a watch will. */
export async function perform({ store, launcher }: World, cache: Cache, step: Step): Promise<boolean> {
  switch (step.kind) {
    case 'writeStatus':
      cache.updateBatch(await store.writeStatus(step.batch, step.status))
      cache.statusWrittenAt.set(step.batch.uid, Date.now())
      return true
    case 'pause':
      cache.updateBatch(await store.steer(step.batch, { paused: true }, step.batch.resourceVersion))
      return true
    case 'writeLedger':
      try {
        cache.setLedger(await store.writeLedger(step.ledger))
      } catch (error) {
        if (!isNotFound(error) || !step.ledger.version) throw error
        cache.setLedger({ slots: [] })
      }
      return true
    case 'readResult': {
      const read = readResult(store, step.attempt, step.work)
      cache.finals.set(step.job, await read.catch((error: unknown) => unreadable(step.attempt, error)))
      return true
    }
    case 'recordRun':
      cache.finals.set(
        step.job.uid,
        await recordRun(store, step).catch((error: unknown) => unreadable(step.job, error)),
      )
      return true
    case 'confirmOver':
      if (await launcher.isOver(step.slot)) cache.over.add(step.slot.job)
      return cache.over.has(step.slot.job)
    case 'createJob': {
      // A leader whose watch is silent would make again a Job that another has seen through and cleaned up.
      const live = await store.getBatch(step.batch.namespace, step.batch.name)
      if (live?.metadata.uid !== step.batch.uid) return false
      cache.updateBatch(live)
      if (!isWellFormed(live) || isPast(live.status.work, step.attempt)) return true
      await requireCheckpoint(store, step.attempt, live.status.work)
      await launcher.create(step.of, step.attempt)
      return false
    }
    case 'release':
      await launcher.release(step.job)
      return false
    case 'deleteJob':
      await launcher.remove(step.job)
      return false
    case 'revoke':
      await launcher.revoke(step.grant)
      return false
    case 'expire':
      await store.deleteBatch(step.batch, step.batch.resourceVersion)
      return false
    case 'sweep': {
      const live = (await store.getBatch(step.batch.namespace, step.batch.name))?.metadata
      if (live?.uid === step.batch.uid && !live.deletionTimestamp) return false
      await Promise.all([
        ...step.jobs.map((job) => launcher.remove(job)),
        ...step.grants.map((grant) => launcher.revoke(grant)),
      ])
      return false
    }
  }
}

/** A `run` Job has no worker to notice that its page's checkpoint is lost. */
async function requireCheckpoint(store: Store, { batch, task, round }: Attempt, work: Work | undefined): Promise<void> {
  const claimed = work?.tasks.find(({ kind, page }) => kind === 'page' && page === pageNumber(task))
  if (work?.round === round && claimed && hasCheckpoint(claimed))
    await readPageCheckpoint(store, batch, work, claimed.page)
}

function unreadable(attempt: Attempt, error: unknown): Checkpoint {
  if (!(error instanceof RecordError)) throw error
  return {
    ...takeOver(undefined, attempt, ''),
    state: 'stopped',
    error: { reason: 'BadRecord', message: error.message },
  }
}
