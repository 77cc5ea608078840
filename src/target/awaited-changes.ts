// Which targets a batch with `waiting.onlyAfter` waits for.
import type { Waiting } from '../api/waiting.ts'
import type { Judge } from '../health/judge.ts'
import { goesByStatus } from '../health/load.ts'
import { hasUnfinishedRollout, isBuiltInWorkload } from '../match/rollout.ts'
import { changesSpec, type ObjectChange, startsRollout } from '../match/workload-change.ts'
import type { Target } from '../records/plan.ts'
import type { Intent } from '../records/segments.ts'
import type { LiveObject } from './context.ts'

type AwaitedChanges = Pick<Waiting, 'onlyAfter'> & { judge?: Judge }

export function isAwaitedChange({ onlyAfter, judge }: AwaitedChanges, change: ObjectChange): boolean {
  return !onlyAfter || startsRollout(change) || (onlyAfter === 'specChange' && changesJudgedSpec(change, judge))
}

/** Whether the write gives a spec to an object whose status will say how that went. */
export function changesJudgedSpec({ type, object, changes, isNew }: ObjectChange, judge: Judge | undefined): boolean {
  if (!isNew && !changesSpec(changes)) return false
  if (isBuiltInWorkload(type)) return true
  if (isNew || !judge) return false
  const { health, isBySpec } = judge(object, { type })
  return health !== 'Unknown' && !isBySpec && goesByStatus(judge, object, { type })
}

/** Decides after the write, by what it changed. `read` is called only if the answer depends on the object. */
export async function isAwaitedTarget(
  awaited: AwaitedChanges,
  { resource: type, argoRollouts }: Target,
  written: Pick<Intent, 'changes' | 'applied'> | 'unchanged',
  read: () => Promise<LiveObject | undefined>,
): Promise<boolean> {
  if (written === 'unchanged') {
    // An earlier run of the same command may have started a rollout that is stuck. It must go on holding a slot.
    if (argoRollouts) return true
    const workload = isBuiltInWorkload(type) ? await read() : undefined
    return workload !== undefined && hasUnfinishedRollout(type.kind, workload)
  }
  const { changes = [], applied } = written
  const isNew = Boolean(applied?.createdBy)
  if (!isNew && !changesSpec(changes)) return false
  // The type says all that matters about a built-in workload, and about a new object.
  const object = isNew || isBuiltInWorkload(type) ? {} : await read()
  // The wait reports an object that has been deleted since the write.
  return !object || isAwaitedChange(awaited, { type, object, changes, isNew })
}
