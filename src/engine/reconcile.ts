import { isOver } from '../api/batch.ts'
import { MAX_PARALLEL } from '../api/limits.ts'
import { hasEnded } from '../api/status.ts'
import type { Slot } from '../records/ledger.ts'
import { slotFor } from './admission.ts'
import { advance } from './advance.ts'
import type { BatchSnapshot } from './batch-snapshot.ts'
import { isAlive, isPast, isSameAttempt } from './batch-snapshot.ts'
import { givesWay } from './hand-over.ts'
import { jobSteps, wantedAttempts } from './jobs.ts'
import type { Grant, Job } from './launcher.ts'
import { buildStatus, isDue } from './status.ts'
import type { Step } from './steps.ts'

export interface Reconciled {
  steps: Step[]
  /** Suspended Jobs that should get a slot. */
  queue: Job[]
  /** Jobs at work that the ledger lacks, because someone deleted it. They count against the caps all the same. */
  strays: Slot[]
}

/** Far more than the engine ever claims. A pass takes time by the square of their number. */
const MAX_TASKS = 4 * MAX_PARALLEL

/** One pass over one batch, with at most one status write. */
export function reconcile(snapshot: BatchSnapshot): Reconciled {
  const { batch, jobs, slots, over, now } = snapshot
  if ((batch.status.work?.tasks.length ?? 0) > MAX_TASKS) throw new Error(`its status lists over ${MAX_TASKS} tasks`)
  const draft = advance(snapshot)
  const wanted = wantedAttempts(snapshot, draft.work)
  const unadmitted = jobs.filter((job) => !slots.some((slot) => slot.job === job.uid))
  const isCurrent = (job: Job): boolean => job.round === draft.work.round && !isPast(batch.status.work, job)
  return {
    steps: [
      ...draft.steps,
      ...statusSteps(snapshot, draft),
      ...jobSteps(snapshot, draft.work, wanted),
      ...afterlife(snapshot),
    ],
    queue: wanted.due.flatMap(
      (attempt) =>
        unadmitted.find((job) => isSameAttempt(job, attempt) && job.state === 'suspended' && !job.deleting) ?? [],
    ),
    strays: unadmitted
      .filter((job) => isAlive(job) && job.state !== 'suspended' && !over.has(job.uid) && isCurrent(job))
      .filter((job) => !givesWay(batch, job))
      .map((job) => slotFor(job, now)),
  }
}

function statusSteps(snapshot: BatchSnapshot, draft: ReturnType<typeof advance>): Step[] {
  const { batch, grants, failures } = snapshot
  const status = buildStatus(snapshot, draft)
  if (!isDue(snapshot, status)) return []
  const write: Step = { kind: 'writeStatus', batch: batch.metadata, status, previousPhase: batch.status.phase }
  if (!hasEnded(status.phase) || !grants.length) return [write]
  // Rights go first: whoever sees the end may retry at once, and the rights for that must not be revoked.
  const revoke = grants.map(revocation)
  return failures.some(({ kind }) => kind === 'revoke') ? [...revoke, write] : revoke
}

function afterlife({ batch, grants, now, limits }: BatchSnapshot): Step[] {
  if (!isOver(batch)) return []
  const ttl = batch.spec.ttlSecondsAfterFinished
  if (ttl !== undefined && now >= Date.parse(batch.status.completionTime ?? '') + ttl * 1000) {
    return [{ kind: 'expire', batch: batch.metadata }]
  }
  // A young grant is for a retry that is about to be asked for. An old one is from a plugin that died before asking.
  return grants.filter(({ createdAt }) => now - createdAt > limits.submitMs).map(revocation)
}

function revocation(grant: Grant): Step {
  return { kind: 'revoke', batch: grant.batch, grant }
}
