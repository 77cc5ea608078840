import { JSON_PATCH } from '../../api/requests.ts'
import type { Change } from '../../diff/changes.ts'
import { relabelled, staleEntries } from '../../diff/managed-fields.ts'
import type { LiveObject, Success, TargetContext } from '../../handling/context.ts'
import { formatApiVersion } from '../../kube/paths.ts'
import type { Target } from '../../records/plan.ts'
import type { Write } from '../rewrite/apply.ts'
import { emptyPatch, storeAgain } from '../rewrite/apply.ts'

export function migrateObject(target: Target, context: TargetContext): Promise<Success> {
  if (!target.stale && !target.merge) return storeAgain(target, context, emptyPatch(target, context))
  const apiVersion = formatApiVersion(target.resource)
  function relabel({ metadata: { managedFields = [] } }: LiveObject): Change[] {
    if (!staleEntries(managedFields, apiVersion)) return []
    return [{ path: ['metadata', 'managedFields'], after: JSON.stringify(relabelled(managedFields, apiVersion)) }]
  }
  return storeAgain(target, context, relabelPatch(target, apiVersion), relabel)
}

/** Relabels managedFields with no read. With no entry left in another version, the server has no need to convert the object back and forth. */
function relabelPatch({ stale, resourceVersion }: Target, apiVersion: string): Write | undefined {
  if (!stale) return undefined
  const relabel = stale.flatMap(([index, present]) => {
    const path = `/metadata/managedFields/${index}/apiVersion`
    return [
      { op: 'test', path, value: present },
      { op: 'replace', path, value: apiVersion },
    ]
  })
  // A manager may have gained an entry in the new version since planning, which relabelling would drop.
  const unchangedSincePlanning = { op: 'replace', path: '/metadata/resourceVersion', value: resourceVersion }
  return { contentType: JSON_PATCH, body: [...relabel, unchangedSincePlanning] }
}
