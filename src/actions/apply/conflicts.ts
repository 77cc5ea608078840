import { ApiError } from '../../kube/errors.ts'
import type { ManagedFieldsEntry } from '../../kube/objects.ts'
import { type LiveObject, TargetFailure } from '../../target/context.ts'
import { firstFew } from '../../text/count.ts'
import { fieldAt, type JsonObject } from '../../text/json.ts'
import { isAppliedBy } from '../manifests/takeover.ts'

/** A field that the manifest would change, and another manager owns. */
export interface FieldConflict {
  manager: string
  field: string
  /** The manager wrote it through a subresource, such as scale. */
  viaSubresource?: boolean
}

const MAX_NAMED_FIELDS = 5
const QUOTED_MANAGER = /"((?:[^"\\]|\\.)*)"/

export function findConflicts(error: unknown): FieldConflict[] {
  const causes = error instanceof ApiError ? (error.details?.causes ?? []) : []
  return causes.flatMap(({ reason, message = '', field = '' }) =>
    reason === 'FieldManagerConflict'
      ? {
          manager: QUOTED_MANAGER.exec(message)?.[1] ?? message,
          field,
          viaSubresource: message.includes('" with subresource "'),
        }
      : [],
  )
}

/**
 * Concur applies a Secret's stringData as data, so the server sees no conflict with a manager that applied the same key
 * as stringData. kubectl would meet one.
 */
export function findStringDataConflicts(live: LiveObject, applied: LiveObject, manager: string): FieldConflict[] {
  const entries = live.metadata.managedFields ?? []
  const owns = ({ fieldsV1 }: ManagedFieldsEntry, map: string, key: string): boolean =>
    fieldAt(fieldsV1 as JsonObject, `f:${map}`, `f:${key}`) !== undefined
  const isOwn = isAppliedBy(manager)
  const changed = Object.keys(fieldAt(live, 'data') ?? {}).filter(
    (key) =>
      fieldAt(live, 'data', key) !== fieldAt(applied, 'data', key) &&
      !entries.some((entry) => isOwn(entry) && owns(entry, 'data', key)),
  )
  return changed.flatMap((key) =>
    entries
      .filter((entry) => !isOwn(entry) && owns(entry, 'stringData', key))
      .map((entry) => ({ manager: entry.manager ?? '', field: `.stringData.${key}` })),
  )
}

/** The message quotes no value, so it is fit for a Secret too. */
export function conflictFailure(conflicts: FieldConflict[]): TargetFailure {
  const owners = [...new Set(conflicts.map(({ manager }) => manager))].map((owner) => {
    const fields = conflicts.filter(({ manager }) => manager === owner).map(({ field }) => field)
    return `"${owner}" manages ${firstFew(fields, MAX_NAMED_FIELDS)}`
  })
  const advice = 'Leave such fields out of the manifest, or take them over with --force-conflicts'
  return new TargetFailure('FieldManagerConflict', `conflict: ${owners.join('; ')}. ${advice}`)
}
