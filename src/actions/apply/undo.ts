// The undo of an apply deletes what it made, and gives other objects back their earlier values and field managers.
import { qualifiedName } from '../../api/causes.ts'
import { JSON_PATCH } from '../../api/requests.ts'
import { CRDS, isType, NAMESPACES } from '../../api/resources.ts'
import { formatApiVersion, type Resource, resourceName } from '../../kube/paths.ts'
import { conditionalOperations } from '../../match/guards.ts'
import { isBuiltIn } from '../../match/normalised.ts'
import type { Target } from '../../records/plan.ts'
import { objectPath, type Success, type TargetContext } from '../../target/context.ts'
import { readLive, unlessTargetGone, untilNoConflict } from '../../target/live.ts'
import { restoreFields } from '../../target/restore.ts'
import { formatCount, plural } from '../../text/count.ts'
import { type JsonObject, sameJson } from '../../text/json.ts'
import type { Undo } from '../definition.ts'
import { deleteObject } from '../delete/apply.ts'
import { handBackFields } from './ownership.ts'
import { ONLY_MANAGERS, wasMadeBy } from './write.ts'

type Applied = NonNullable<Target['applied']>

/** The types that take data with them. They go last, since pods hold claims, and the rest live in a namespace or CRD. */
const HOLDERS: Record<string, { stage: number; noun: string; loses: string }> = {
  persistentvolumeclaims: { stage: 1, noun: 'claim', loses: 'the volume, unless that has the reclaim policy Retain' },
  persistentvolumes: { stage: 2, noun: 'volume', loses: 'the storage, unless its reclaim policy is Retain' },
  [resourceName(NAMESPACES)]: { stage: 2, noun: 'namespace', loses: 'everything inside, whoever made it' },
  [resourceName(CRDS)]: { stage: 2, noun: 'CRD', loses: 'every object of that type, whoever made it' },
}
/** Custom resources go first, while the controller that removes their finalizers still runs. */
const CUSTOM_RESOURCE_STAGE = -1
const MAX_NAMED = 4

export const undoApply: Undo = {
  secretValues: true,
  rights: () => [{ verbs: ['get', 'list', 'watch', 'patch', 'delete'] }],

  plan(written) {
    let deletions = 0
    const holders = new Map<string, { count: number; names: string[] }>()
    return {
      async *unselectedTargets() {
        for await (const target of written) {
          yield { ...target, stage: undoStage(target.resource) }
          if (!target.applied?.createdBy) continue
          deletions++
          const type = resourceName(target.resource)
          const { count = 0, names = [] } = holders.get(type) ?? {}
          holders.set(type, { count: count + 1, names: [...names, qualifiedName(target)].slice(0, MAX_NAMED) })
        }
      },
      summarize: () => ({
        details: deletions
          ? { Deletes: [`${plural(deletions, 'object')} that the batch made. No undo makes them again`] }
          : undefined,
        warnings: [...holders].flatMap(([type, { count, names }]) => {
          const holder = HOLDERS[type]
          const listed =
            names.join(', ') + (count > names.length ? ` and ${formatCount(count - names.length)} more` : '')
          return holder
            ? `data will be lost: this deletes ${plural(count, holder.noun)} (${listed}), and so ${holder.loses}`
            : []
        }),
      }),
    }
  },

  async restore(target, context) {
    const { applied } = target
    if (applied?.createdBy) return deleteMade(target, applied, context)
    // The conditions that an undo inherits were meant for what lives in a Namespace or a CRD.
    if (isType(target.resource, NAMESPACES) || isType(target.resource, CRDS)) context.waiting?.expect({ skip: true })
    const outcome = await restoreFields(target, context, {})
    const hasHandedBack = applied && (await restoreManagers(target, applied, context))
    if (!hasHandedBack || outcome !== 'unchanged') return outcome
    context.preview(ONLY_MANAGERS)
    return 'changed'
  },
}

function undoStage(type: Resource): number | undefined {
  return HOLDERS[resourceName(type)]?.stage ?? (isBuiltIn(formatApiVersion(type)) ? undefined : CUSTOM_RESOURCE_STAGE)
}

function deleteMade(target: Target, applied: Applied, context: TargetContext): Promise<Success> {
  return untilNoConflict(async () => {
    const live = await unlessTargetGone(target, context.send({ path: objectPath(target), metadataOnly: true }))
    if (!live || !wasMadeBy(applied, live)) return 'gone'
    const { uid } = live.metadata
    context.waiting?.expect({ uid, deleted: true })
    return deleteObject({ ...target, uid }, context, { cascade: 'background', wait: true })
  })
}

/**
 * Without this, the restored fields would be the undo's own, and would conflict with every later apply. Resolves to
 * whether there was anything to hand back.
 */
function restoreManagers(
  target: Target,
  { manager, managedFields = [] }: Applied,
  context: TargetContext,
): Promise<boolean> {
  return untilNoConflict(async (guarded) => {
    const live = await readLive(target, context, { metadataOnly: true })
    const present = live?.metadata.managedFields
    if (!present) return false
    const undone = { applier: manager, undoer: context.fieldManager, restored: target.changes ?? [] }
    const wanted = handBackFields(present, managedFields, undone)
    if (sameJson(wanted, present)) return false
    // The server ignores an empty list, and takes one empty entry for it.
    const operation = {
      op: 'replace',
      path: '/metadata/managedFields',
      value: (wanted.length ? wanted : [{}]) as JsonObject[],
    }
    const body = conditionalOperations(live, [{ path: ['metadata', 'managedFields'] }], [operation], guarded)
    const request = { method: 'PATCH', path: objectPath(target), contentType: JSON_PATCH, metadataOnly: true, body }
    return (await unlessTargetGone(target, context.send(request))) !== undefined
  })
}
