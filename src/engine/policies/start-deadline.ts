import { batchKey } from '../../api/names.ts'
import { awaitsNode } from '../../api/pod.ts'
import { findSlot } from '../attempts.ts'
import type { Job } from '../launcher.ts'
import type { BatchSnapshot } from '../snapshot.ts'

const IMAGE_PULL_DEADLINE_MS = 30 * 60_000
/** The Cluster Autoscaler's own limit for a new node. Deleting the pod earlier would withdraw the reason to add one. */
const NODE_DEADLINE_MS = 15 * 60_000
/** While the cluster is full, a Job that is known to be stuck does not get its full time. */
const STUCK_DEADLINE_MS = 5000

/** Whether a Job whose container has not started has held its slot for too long. */
export function missedStartDeadline(snapshot: BatchSnapshot, job: Job): boolean {
  const { batch, now, limits, freeSlots, contention } = snapshot
  const slot = findSlot(snapshot, job.uid)
  if (!slot) return false
  const heldMs = now - slot.admittedAt
  if (job.pulling) return heldMs > IMAGE_PULL_DEADLINE_MS
  if (awaitsNode(job.startProblem)) {
    const isSlotWanted = [...contention.waiting.keys()].some((key) => key !== batchKey(batch.metadata))
    return heldMs > (isSlotWanted ? STUCK_DEADLINE_MS : NODE_DEADLINE_MS)
  }
  return heldMs > limits.startMs || (Boolean(job.startProblem) && !freeSlots && heldMs > STUCK_DEADLINE_MS)
}
