import type { Batch } from '../api/batch.ts'
import { type Attempt, pageNumber, taskId, toBatchRef } from '../api/names.ts'
import { hasPage } from '../api/page-set.ts'
import type { Task, Work } from '../api/status.ts'
import type { Slot } from '../records/ledger.ts'
import type { Grant, Job } from './launcher.ts'
import type { Snapshot, StepFailure } from './snapshot.ts'

/** The part of the snapshot that concerns one batch. */
export interface BatchSnapshot extends Pick<Snapshot, 'now' | 'limits' | 'reports' | 'finals' | 'over'> {
  batch: Batch
  jobs: Job[]
  slots: Slot[]
  grants: Grant[]
  failures: StepFailure[]
  statusWrittenAt: number
  /** In the whole cluster, counting slots that are about to be given back. */
  freeSlots: number
}

/** An attempt that was admitted. The slot outlives a deleted Job, and the Job outlives a lost ledger. */
export interface Launch {
  uid: string
  job?: Job
  isOver: boolean
}

type Numbered = Pick<Attempt, 'task' | 'round' | 'attempt'>

export function isSameAttempt(a: Numbered, b: Numbered): boolean {
  return a.task === b.task && a.round === b.round && a.attempt === b.attempt
}

export function currentAttempt(batch: Batch, work: Work, task: Task): Attempt {
  return { batch: toBatchRef(batch.metadata), task: taskId(task), round: work.round, attempt: task.attempt }
}

/** `working` is the Job that the status names: a leader that sees neither it nor its slot may just be behind. */
export function findLaunch(
  { jobs, slots, over }: BatchSnapshot,
  attempt: Attempt,
  working?: string,
): Launch | undefined {
  const uid =
    working ??
    slots.find((slot) => isSameAttempt(slot, attempt))?.job ??
    jobs.find((job) => isSameAttempt(job, attempt) && job.state !== 'suspended')?.uid
  if (!uid) return undefined
  const job = jobs.find((one) => one.uid === uid)
  return { uid, job, isOver: job?.state === 'ended' || over.has(uid) }
}

/** Whether the Job is at work, or yet may be. */
export function isAlive(job: Job): boolean {
  return job.state !== 'ended' && job.state !== 'lost'
}

/** To the second, as Kubernetes writes times. */
export function timestamp(ms: number): string {
  return new Date(ms).toISOString().replace(/\.\d+Z$/, 'Z')
}

/** Whether the stored status has moved past this attempt. That cannot be undone, so a stale status cannot say it wrongly. */
export function isPast(work: Work | undefined, { task, round, attempt }: Attempt): boolean {
  if (!work || round !== work.round) return round < (work?.round ?? 0)
  const present = work.tasks.find((one) => taskId(one) === task)
  if (present) return attempt < present.attempt
  const page = pageNumber(task)
  if (page !== undefined) return Boolean(work.plan) && !hasPage(work.waiting, page)
  return Boolean(work.error ?? (task === 'plan' ? work.plan : work.finished))
}
