import { unappliedChanges } from '../match/applied.ts'
import type { Change } from '../match/changes.ts'
import { formatPath } from '../match/field-path.ts'
import { isBuiltIn } from '../match/normalised.ts'
import type { Identity } from '../records/plan.ts'
import { firstFew } from '../text/count.ts'
import { type LiveObject, type TargetContext, TargetFailure } from './context.ts'

const MAX_NAMED_FIELDS = 5

/** The requested changes that the server's reply does not hold. */
export async function findUnapplied(
  { resource }: Identity,
  context: TargetContext,
  requested: Change[],
  stored: LiveObject,
): Promise<Change[]> {
  const unapplied = unappliedChanges(requested, stored)
  if (!unapplied.length || isBuiltIn(String(stored.apiVersion))) return unapplied
  // A field that was removed comes back if the CRD gives it a default.
  const schema = await context.schema(resource)
  return unappliedChanges(requested, stored, (keys) => schema?.(keys).default !== undefined)
}

/** The server accepted a write, and stored something else. The message names fields and quotes no value. */
export function notApplied(unapplied: Change[], { subresource = '', ended = true } = {}): TargetFailure {
  const fields = firstFew([...new Set(unapplied.map(({ path }) => formatPath(path)))], MAX_NAMED_FIELDS)
  const message = `the server accepted the write, but did not store ${fields} as asked: ${likelyCause(unapplied, subresource)}`
  return new TargetFailure('NotApplied', message, { ended })
}

function likelyCause(unapplied: Change[], subresource: string): string {
  const inStatus = unapplied.map(({ path }) => path[0] === 'status')
  if (!subresource && inStatus.includes(true)) return 'status is written with --subresource=status'
  if (subresource === 'status' && inStatus.includes(false)) return '--subresource=status writes only the status'
  return 'a mutating webhook, or the server itself, overrides it'
}
