import type { Change } from '../match/changes.ts'
import { rebase } from '../match/rebase.ts'
import type { Target } from '../records/plan.ts'
import { type LiveObject, type Success, type TargetContext, TargetFailure } from './context.ts'
import { applyEdit, type Edit } from './edit.ts'
import type { ReadOptions } from './live.ts'

/** Puts back the earlier values in the target's `changes`. What others have added to the same map or list stays. */
export function restoreFields(
  target: Target,
  context: TargetContext,
  read: ReadOptions & Pick<Edit, 'view'>,
): Promise<Success> {
  function propose(live: LiveObject): Change[] {
    const { changes, conflicts } = rebase(target.changes ?? [], live)
    if (!conflicts.length) return changes
    const message = `someone else has changed ${conflicts.join(', ')} since, so it was left alone`
    throw new TargetFailure('ChangedSince', message)
  }
  return applyEdit(target, context, { ...read, propose })
}
