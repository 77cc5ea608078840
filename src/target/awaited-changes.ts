// Which targets a batch with `waiting.onlyAfter` waits for.
import type { OnlyAfter } from '../api/waiting.ts'
import { hasUnfinishedRollout, isBuiltInWorkload } from '../match/rollout.ts'
import { changesJudgedSpec, changesSpec, type ObjectChange, startsRollout } from '../match/workload-change.ts'
import type { Identity } from '../records/plan.ts'
import type { Intent } from '../records/segments.ts'
import type { LiveObject } from './context.ts'

export function isAwaitedChange(onlyAfter: OnlyAfter, change: ObjectChange): boolean {
  return startsRollout(change) || (onlyAfter === 'specChange' && changesJudgedSpec(change))
}

/** Decides after the write, by what it changed. `read` is called only if the answer depends on the object. */
export async function isAwaitedTarget(
  onlyAfter: OnlyAfter,
  { resource: type }: Identity,
  written: Pick<Intent, 'changes' | 'applied'> | 'unchanged',
  read: () => Promise<LiveObject | undefined>,
): Promise<boolean> {
  if (written === 'unchanged') {
    // An earlier run of the same command may have started a rollout that is stuck. It must go on holding a slot.
    const workload = isBuiltInWorkload(type) ? await read() : undefined
    return workload !== undefined && hasUnfinishedRollout(type.kind, workload)
  }
  const { changes = [], applied } = written
  const isNew = Boolean(applied?.createdBy)
  if (!isNew && !changesSpec(changes)) return false
  // The type says all that matters about a built-in workload, and about a new object.
  const object = isNew || isBuiltInWorkload(type) ? {} : await read()
  // The wait reports an object that has been deleted since the write.
  return !object || isAwaitedChange(onlyAfter, { type, object, changes, isNew })
}
