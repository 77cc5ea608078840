import { type Change, reverse } from '../diff/changes.ts'
import { withAccountAlias } from '../diff/coupled-fields.ts'
import { asStored } from '../diff/landed.ts'
import { rebase } from '../diff/rebase.ts'
import type { Target } from '../records/plan.ts'
import { type LiveObject, type Success, type TargetContext, TargetFailure } from './context.ts'
import { applyEdit, type Edit } from './edit.ts'
import type { ReadOptions } from './live.ts'
import { readSchemaDefaults } from './not-applied.ts'

/** Puts back the earlier values in the target's `changes`. What others have added to the same map or list stays. */
export function restoreFields(
  target: Target,
  context: TargetContext,
  read: ReadOptions & Pick<Edit, 'view'>,
): Promise<Success> {
  async function propose(live: LiveObject): Promise<Change[]> {
    const { changes, conflicts } = rebase(await findWayBack(target, context, live), live)
    if (!conflicts.length) return changes
    const message = `someone else has changed ${conflicts.join(', ')} since, so it was left alone`
    throw new TargetFailure('ChangedSince', message)
  }
  return applyEdit(target, context, { ...read, propose })
}

/** If the batch was cancelled with a reply outstanding, its record lacks what the server added to the write. */
async function findWayBack(target: Target, context: TargetContext, live: LiveObject): Promise<Change[]> {
  const { changes = [], unconfirmed } = target
  if (!unconfirmed) return withAccountAlias(target.resource, changes)
  const inSchema = await readSchemaDefaults(target, context, live)
  const stored = asStored(reverse(changes), unconfirmed.coupled ?? [], live, inSchema)
  return withAccountAlias(target.resource, reverse(stored))
}
