import { type BatchRef, isWellFormed } from '../api/batch.ts'
import { batchKey } from '../api/names.ts'
import type { Slot } from '../records/ledger.ts'
import { sameJson } from '../text/json.ts'
import { admit, type Queue } from './admission.ts'
import type { BatchSnapshot } from './batch-snapshot.ts'
import { isPast } from './batch-snapshot.ts'
import { givesWay } from './hand-over.ts'
import type { Grant, Job } from './launcher.ts'
import { type Reconciled, reconcile } from './reconcile.ts'
import type { Snapshot } from './snapshot.ts'
import { malformedStatus, unreconciledStatus } from './status.ts'
import type { Step } from './steps.ts'

interface Belongings {
  ref: BatchRef
  jobs: Job[]
  slots: Slot[]
  grants: Grant[]
}

/** What to do next, for all batches. Pure: every step is safe to repeat, to drop, or to take late. */
export function decide(snapshot: Snapshot): Step[] {
  const { now, limits, ledger, reports, finals, over } = snapshot
  const jobs = new Map([...snapshot.jobs].map((job) => [job.uid, job]))
  const belongings = sortOut(jobs.values(), ledger.slots, snapshot.grants)
  const isOver = (slot: Slot): boolean => {
    const job = jobs.get(slot.job)
    return job?.state === 'ended' || job?.unconfirmedCode === 0 || over.has(slot.job)
  }
  const freeSlots = Math.max(0, limits.maxRunningJobs - ledger.slots.filter((slot) => !isOver(slot)).length)

  const ledgerFailures = snapshot.failures.filter(({ kind }) => kind === 'writeLedger')

  const steps: Step[] = []
  const queues: Queue[] = []
  const strays: Slot[] = []
  /** Slots of Jobs whose result is still to be taken in: with its Job deleted, only the slot shows that it ran. */
  const owed = new Set<Slot>()

  for (const batch of snapshot.batches) {
    if (batch.metadata.deletionTimestamp) continue
    const key = batchKey(batch.metadata)
    const own = belongings.get(key) ?? { jobs: [], slots: [], grants: [] }
    belongings.delete(key)
    if (!isWellFormed(batch)) {
      // With a phase, it is another release's to carry on with.
      if (!batch.phase) steps.push({ kind: 'writeStatus', batch: batch.metadata, status: malformedStatus(batch, now) })
      continue
    }
    const failures = snapshot.failures.filter((failure) => failure.batch === key)
    const statusWrittenAt = snapshot.statusWrittenAt.get(batch.metadata.uid) ?? 0
    const result = reconcileAlone({
      jobs: own.jobs,
      slots: own.slots,
      grants: own.grants,
      batch,
      now,
      limits,
      reports,
      finals,
      over,
      failures: [...failures, ...ledgerFailures],
      statusWrittenAt,
      freeSlots,
    })
    steps.push(...result.steps)
    strays.push(...result.strays)
    if (result.queue.length) queues.push({ batch, jobs: result.queue })
    // A batch whose writes keep failing must not keep the cluster's slots as well.
    for (const slot of failures.length ? [] : own.slots) {
      if (!isPast(batch.status.work, slot) && !givesWay(batch, jobs.get(slot.job))) owed.add(slot)
    }
  }

  for (const { ref, jobs: left, grants } of belongings.values()) {
    const undeleted = left.filter((job) => !job.deleting)
    if (undeleted.length || grants.length) steps.push({ kind: 'sweep', batch: ref, jobs: undeleted, grants })
  }
  for (const slot of ledger.slots) {
    const state = jobs.get(slot.job)?.state ?? 'lost'
    if (state === 'lost' && !over.has(slot.job)) steps.push({ kind: 'confirmOver', batch: slot.batch, slot })
  }

  const kept = ledger.slots.filter((slot) => !isOver(slot) || owed.has(slot))
  const ages = new Map(queues.length ? [...jobs.keys()].map((uid, rank) => [uid, rank]) : [])
  const slots = admit([...kept, ...strays], queues, {
    cap: limits.maxRunningJobs,
    now,
    ageRank: (job) => ages.get(job.uid) ?? 0,
  })
  if (ledger.damaged || kept.length !== ledger.slots.length || slots.length !== kept.length)
    steps.push({ kind: 'writeLedger', ledger: { version: ledger.version, slots } })
  return steps
}

/** Whatever one batch's stored objects hold, the other batches go on. */
function reconcileAlone(snapshot: BatchSnapshot): Reconciled {
  try {
    return reconcile(snapshot)
  } catch (error) {
    const { batch, now } = snapshot
    const status = unreconciledStatus(batch, (error as Error).message, now)
    const write: Step = { kind: 'writeStatus', batch: batch.metadata, status, previousPhase: batch.status.phase }
    return { steps: sameJson(status, batch.status) ? [] : [write], queue: [], strays: [] }
  }
}

function sortOut(jobs: Iterable<Job>, slots: Slot[], grants: Iterable<Grant>): Map<string, Belongings> {
  const all = new Map<string, Belongings>()
  const of = ({ batch: ref }: { batch: BatchRef }): Belongings => {
    const found = all.get(batchKey(ref)) ?? { ref, jobs: [], slots: [], grants: [] }
    all.set(batchKey(ref), found)
    return found
  }
  for (const job of jobs) of(job).jobs.push(job)
  for (const slot of slots) of(slot).slots.push(slot)
  for (const grant of grants) of(grant).grants.push(grant)
  return all
}
