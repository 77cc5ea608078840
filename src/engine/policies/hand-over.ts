// A Job for each slot, not for each page. A worker whose page is done asks for the next in its checkpoint. One status
// write then ends its task and gives its Job to another, or dismisses it. The Job keeps its slot in the ledger all the
// while, so a hand-over adds nothing under either cap.

import { type Attempt, batchKey, taskId } from '../../api/names.ts'
import { parallelCap } from '../../api/order.ts'
import { isAtWork, type Task, type Work } from '../../api/status.ts'
import { currentAttempt, findAdmittedJob, findCheckpoint, findSlot, isActive } from '../attempts.ts'
import { desiredAttempts } from '../jobs.ts'
import type { BatchSnapshot } from '../snapshot.ts'
import { type NextStatus, timestamp } from '../work.ts'

/** A Job that has asked for another page. */
interface Request {
  job: string
  origin: NonNullable<Task['origin']>
}

/**
 * Runs `sync`, which ends tasks and claims pages, as if the tasks of the Jobs that ask had ended, so that the next page
 * is chosen like any other. A Job that is left without a page keeps its task until it has terminated, as any Job does.
 * That may take away a claim that counted on its end, so `sync` is then run again without it.
 */
export function withHandOvers(snapshot: BatchSnapshot, sync: (snapshot: BatchSnapshot) => NextStatus): NextStatus {
  const requests = findRequests(snapshot)
  if (!requests.length) return sync(snapshot)
  let kept = requests.slice(0, Math.max(0, requests.length - countSlotsToReturn(snapshot)))
  while (true) {
    const handingOver = new Set(kept.map(({ job }) => job))
    const next = sync({ ...snapshot, handingOver, freeSlots: snapshot.freeSlots + kept.length })
    const takers = kept.length ? findTakers(snapshot, next.work) : []
    if (takers.length < kept.length) {
      kept = kept.slice(0, takers.length)
      continue
    }
    next.work.tasks = next.work.tasks.map((task) => {
      const request = kept[takers.indexOf(task)]
      if (request) return handOver(snapshot, task, request)
      return requests.some(({ job }) => job === task.job) ? { ...task, dismissed: true } : task
    })
    return next
  }
}

function findRequests(snapshot: BatchSnapshot): Request[] {
  const { batch, jobs, terminated } = snapshot
  const { work } = batch.status
  return (work?.tasks ?? []).flatMap((task) => {
    const checkpoint = work && findCheckpoint(snapshot, currentAttempt(batch, work, task))
    if (!checkpoint?.wantsNext || checkpoint.state !== 'done' || task.dismissed) return []
    const job = jobs.find(({ uid }) => uid === task.job)
    const mayGoOn = job && isActive(job) && !job.deleting && !job.startedByOther && !terminated.has(job.uid)
    return mayGoOn && findSlot(snapshot, job.uid)
      ? { job: job.uid, origin: { task: job.task, attempt: job.attempt } }
      : []
  })
}

/** How many of the batch's Jobs must exit: because a cap was lowered, or because another batch has a better claim. */
function countSlotsToReturn({ batch, contention }: BatchSnapshot): number {
  const held = batch.status.work?.tasks.filter((task) => isAtWork(task) && !task.dismissed).length ?? 0
  const rivals = [...contention.waiting].flatMap(([key, slots]) => (key === batchKey(batch.metadata) ? [] : slots))
  const fewest = Math.min(...rivals)
  // A slot that would only swap the shares of two batches stays, unless the other batch has none.
  const owed = Math.max(Math.floor((held - fewest) / 2), Number(fewest === 0))
  return Math.max(held - parallelCap(batch.spec, batch.status.work?.plan), contention.excess, owed)
}

/** The tasks that may start now and have no Job at work, in order. */
function findTakers(snapshot: BatchSnapshot, work: Work): Task[] {
  const { batch, freeSlots } = snapshot
  const asStored = { ...snapshot, batch: { ...batch, status: { ...batch.status, work } } }
  const takesJob = (attempt: Attempt): Task[] => {
    const task = work.tasks.find((one) => one.kind === 'page' && taskId(one) === attempt.task)
    // While the cluster has room, a task that was claimed earlier is about to get a Job of its own.
    return task && !findAdmittedJob(snapshot, attempt) && !(freeSlots && wasClaimed(snapshot, task)) ? [task] : []
  }
  return desiredAttempts(asStored, work).runnable.flatMap(takesJob)
}

function handOver(snapshot: BatchSnapshot, task: Task, { job, origin }: Request): Task {
  // A task that was claimed earlier may have a suspended Job, which a new attempt makes obsolete.
  const attempt = task.attempt + Number(wasClaimed(snapshot, task))
  const since = task.since ?? timestamp(snapshot.now)
  return { ...task, attempt, state: 'Starting', job, origin, since, notBefore: undefined, blocked: undefined }
}

function wasClaimed({ batch }: BatchSnapshot, task: Task): boolean {
  return Boolean(batch.status.work?.tasks.some((stored) => taskId(stored) === taskId(task)))
}
