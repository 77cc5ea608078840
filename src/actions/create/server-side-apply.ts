import { ANNOTATIONS } from '../../api/names.ts'
import { APPLY_PATCH, JSON_PATCH } from '../../api/requests.ts'
import { ApiError } from '../../kube/errors.ts'
import type { ManagedFieldsEntry } from '../../kube/objects.ts'
import type { Change } from '../../match/changes.ts'
import { changesBetween } from '../../match/changes.ts'
import { jsonPointer } from '../../match/field-path.ts'
import type { FieldSet } from '../../match/field-set.ts'
import { pruneFields, selectFields } from '../../match/field-set.ts'
import { relabelled } from '../../match/managed-fields.ts'
import type { Identity } from '../../records/plan.ts'
import type { LiveObject, TargetContext } from '../../target/context.ts'
import { objectPath } from '../../target/context.ts'
import type { JsonObject } from '../../text/json.ts'
import { definedEntries, fieldAt, isObject, sameJson, stringifyExact } from '../../text/json.ts'

const FIELD_MANAGER = 'concur'
const CREATED_BY = `f:${ANNOTATIONS.createdBy}`
const RESTARTED_AT = ['f:spec', 'f:template', 'f:metadata', 'f:annotations', 'f:kubectl.kubernetes.io/restartedAt']

/** Server-side apply over an object that exists. The changes are the apply's own, and no other writer's. */
export async function applyOver(
  target: Identity,
  existing: LiveObject,
  manifest: JsonObject,
  context: TargetContext,
): Promise<{ applied: LiveObject; changes: Change[] }> {
  const upgrade = planUpgrade(existing)
  if (upgrade && !context.dryRun) await sendUpgrade(target, upgrade.operations, context)
  let applied = await context.send({
    method: 'PATCH',
    path: objectPath(target),
    query: { force: true },
    contentType: APPLY_PATCH,
    body: stringifyExact(applyBody(manifest, existing)),
  })
  const owned = [...fieldSets(existing, isApply), ...fieldSets(applied, isApply), ...(upgrade ? [upgrade.fields] : [])]
  if (upgrade && context.dryRun) applied = await previewRemoval(target, applied, upgrade, context)

  // A server that keeps no managedFields leaves only the whole objects to compare.
  const ownPart = (object: LiveObject): JsonObject => ({
    ...(owned.length ? (selectFields(object, owned) as JsonObject) : object),
    apiVersion: applied.apiVersion,
    kind: applied.kind,
  })
  return { applied, changes: changesBetween(ownPart(existing), ownPart(applied)) }
}

/** The fields that concur wrote and that no other manager has taken or removed since. */
export function ownFieldSets(object: LiveObject): FieldSet[] {
  return fieldSets(object, isOwn)
}

const isOwn = ({ manager, subresource }: ManagedFieldsEntry): boolean => manager === FIELD_MANAGER && !subresource
const isApply = (entry: ManagedFieldsEntry): boolean => isOwn(entry) && entry.operation === 'Apply'
const isCreate = (entry: ManagedFieldsEntry): boolean =>
  isOwn(entry) &&
  entry.operation === 'Update' &&
  fieldAt(entry.fieldsV1 as JsonObject, 'f:metadata', 'f:annotations', CREATED_BY) !== undefined

function fieldSets({ metadata }: LiveObject, wanted: (entry: ManagedFieldsEntry) => boolean): FieldSet[] {
  return (metadata.managedFields ?? []).filter(wanted).map(({ fieldsV1 }) => fieldsV1 ?? {})
}

/** The UID keeps the apply from creating the object, and the mark of the batch that made it stays. */
function applyBody(manifest: JsonObject, { metadata: { uid, annotations: stored } }: LiveObject): JsonObject {
  const metadata = manifest.metadata as JsonObject
  const mark = stored?.[ANNOTATIONS.createdBy]
  const annotations = mark
    ? { ...(metadata.annotations as JsonObject), [ANNOTATIONS.createdBy]: mark }
    : metadata.annotations
  return { ...manifest, metadata: { ...metadata, uid, annotations } }
}

interface Upgrade {
  /** The fields that pass from the create's entry to the apply's. */
  fields: FieldSet
  /** The fields that stay with the create's entry. */
  remainder: FieldSet
  operations: unknown[]
}

/**
 * A create owns its fields as an Update, and an apply removes only what an earlier Apply owned. So the first apply over
 * an object that concur created moves those fields to its own entry, as kubectl does with client-side apply's.
 */
function planUpgrade({
  metadata: { uid, creationTimestamp = '', managedFields: entries = [] },
}: LiveObject): Upgrade | undefined {
  const created = entries.find(isCreate)
  if (!created) return undefined
  const { fields, remainder } = splitEdits(created.fieldsV1 ?? {}, (created.time ?? '') > creationTimestamp)
  const earlier = entries.find(isApply)
  const moved = { ...created, operation: 'Apply', fieldsV1: fields }
  const replacements = [
    ...relabelled(earlier ? [earlier, moved] : [moved], created.apiVersion ?? ''),
    ...(Object.keys(remainder).length ? [{ ...created, fieldsV1: remainder }] : []),
  ]
  // Only our own entries are tested, so that other writers cause no conflict. Removing from the end keeps the indexes.
  const replaced = [...entries.entries()].filter(([, entry]) => entry === created || entry === earlier).reverse()
  const operations = [
    { op: 'test', path: '/metadata/uid', value: uid },
    ...replaced.flatMap(([index, value]) => [
      { op: 'test', path: `/metadata/managedFields/${index}`, value },
      { op: 'remove', path: `/metadata/managedFields/${index}` },
    ]),
    ...replacements.map((value) => ({ op: 'add', path: '/metadata/managedFields/-', value })),
  ]
  return { fields, remainder, operations }
}

/**
 * label, annotate and restart write under the same manager as create. Once they may have, the keys that they set cannot
 * be told from the manifest's, and an apply must not remove them.
 */
function splitEdits(all: FieldSet, edited: boolean): Pick<Upgrade, 'fields' | 'remainder'> {
  if (!edited) return { fields: all, remainder: {} }
  const fields = structuredClone(all) as JsonObject
  const remainder: JsonObject = {}
  const annotations = Object.keys(fieldAt(fields, 'f:metadata', 'f:annotations') ?? {}).filter(
    (key) => key.startsWith('f:') && key !== CREATED_BY,
  )
  const paths = [
    ['f:metadata', 'f:labels'],
    ...annotations.map((key) => ['f:metadata', 'f:annotations', key]),
    RESTARTED_AT,
  ]
  for (const path of paths) {
    const [parents, last = ''] = [path.slice(0, -1), path.at(-1)]
    const parent = fieldAt(fields, ...parents)
    if (!isObject(parent) || !parent[last]) continue
    let place = remainder
    for (const key of parents) {
      place[key] ??= {}
      place = place[key] as JsonObject
    }
    place[last] = parent[last]
    delete parent[last]
  }
  return { fields, remainder }
}

async function sendUpgrade(target: Identity, body: unknown[], context: TargetContext): Promise<void> {
  try {
    await context.send({ method: 'PATCH', path: objectPath(target), contentType: JSON_PATCH, metadataOnly: true, body })
  } catch (error) {
    // A failed test is a 422 with no cause.
    if (!(error instanceof ApiError && error.code === 422 && !error.details?.causes?.length)) throw error
    throw new ApiError({ code: 409, reason: 'Conflict', message: 'its managedFields keep changing' })
  }
}

/** A dry run cannot store the upgrade, so the fields are removed here, and the server fills in its defaults again. */
async function previewRemoval(
  target: Identity,
  applied: LiveObject,
  { fields, remainder }: Upgrade,
  context: TargetContext,
): Promise<LiveObject> {
  const identity = { 'f:metadata': {} }
  const kept = [...fieldSets(applied, (entry) => !isCreate(entry)), remainder, identity]
  const pruned = pruneFields(applied, [fields], kept) as JsonObject
  if (sameJson(pruned, applied)) return applied
  // Without its resourceVersion the patch is unconditional, so a busy object causes no conflict.
  const wanted = { ...pruned, metadata: { ...(pruned.metadata as JsonObject), resourceVersion: undefined } }
  const operations = [
    ...definedEntries(wanted).map(([key, value]) => ({ op: 'add', path: jsonPointer([key]), value })),
    ...Object.keys(applied).flatMap((key) =>
      key in wanted
        ? []
        : [
            { op: 'add', path: jsonPointer([key]), value: null },
            { op: 'remove', path: jsonPointer([key]) },
          ],
    ),
  ]
  return context.send({
    method: 'PATCH',
    path: objectPath(target),
    contentType: JSON_PATCH,
    body: stringifyExact(operations),
  })
}
