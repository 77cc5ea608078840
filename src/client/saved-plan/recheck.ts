// What may have changed in the cluster since a plan was saved, and that a worker would not notice by itself.

import pMap from 'p-map'
import { userContainer } from '../../actions/policy.ts'
import { findAction } from '../../actions/registry.ts'
import { qualifiedName } from '../../api/causes.ts'
import { unlessGone } from '../../api/requests.ts'
import { isType, NAMESPACES } from '../../api/resources.ts'
import { type BatchSpec, namesObjects, selectsObjects } from '../../api/spec.ts'
import type { Kube } from '../../kube/client.ts'
import type { KubeObject } from '../../kube/objects.ts'
import { type Resource, resourceName, resourcePath } from '../../kube/paths.ts'
import { getSelected, listSelected } from '../../plan/listing.ts'
import { selectedNamespaces } from '../../plan/namespaces.ts'
import type { Identity, Target } from '../../records/plan.ts'
import { InputError } from '../../text/input-error.ts'
import type { SavedPlan } from './read.ts'
import type { SavedTarget } from './target-line.ts'

/** No stored object has this resourceVersion. */
const OUTDATED_VERSION = '1'
const READS_AT_ONCE = 8

/** A manifest is bound to no UID, so an action that applies it would write to whatever has its name by then. */
function appliesByName(spec: BatchSpec): boolean {
  const verbs = findAction(spec).rights.flatMap((right) => (right.subresource ? [] : right.verbs))
  return findAction(spec).selection === 'each' && verbs.includes('create') && verbs.includes('patch')
}

async function readUid(kube: Kube, target: Identity): Promise<string | undefined> {
  const path = resourcePath(target.resource, target)
  return (await unlessGone(kube.request<KubeObject>({ path, metadataOnly: true })))?.metadata.uid
}

/** For each target that is found by its name, the UID of the object that has the name now. */
export async function findExistingUids(
  kube: Kube,
  spec: BatchSpec,
  targets: Target[],
): Promise<(string | undefined)[]> {
  return appliesByName(spec) ? pMap(targets, (target) => readUid(kube, target), { concurrency: READS_AT_ONCE }) : []
}

export async function refuseNewerObjects(kube: Kube, saved: SavedPlan): Promise<void> {
  if (!appliesByName(saved.spec)) return
  async function check(target: SavedTarget): Promise<void> {
    const uid = await readUid(kube, target)
    if (!uid || uid === target.existing) return
    throw new InputError(
      `${resourceName(target.resource)} ${qualifiedName(target)} was made after the plan, which would write over it`,
      'Plan again with --save-plan.',
    )
  }
  await pMap(foundTargets(saved), check, { concurrency: READS_AT_ONCE })
}

function* foundTargets(saved: SavedPlan): Generator<SavedTarget> {
  for (const { target, isMissing } of saved.entries()) if (!isMissing) yield target
}

/** A worker judges a target again only if it has changed, but a filter that reads the clock can turn by itself. */
export function forceJudging({ targets: { where = '' } }: BatchSpec): (target: Target) => Target {
  if (!/\b(now|age)\b/.test(where)) return (target) => target
  const outdate = <T extends Identity>(one: T): T => ({ ...one, resourceVersion: OUTDATED_VERSION })
  return (target) => (target.source ? { ...target, source: outdate(target.source) } : outdate(target))
}

/** Judges what no worker does: the labels of a target's namespace, and everything for a user's command. */
export async function stillSelectedCheck(kube: Kube, saved: SavedPlan): Promise<(target: Target) => boolean> {
  const { spec } = saved
  if (!selectsObjects(spec)) return () => true
  const namespaces = spec.targets.namespaceSelector && new Set(await selectedNamespaces(kube, spec, kube.namespace))
  const uids = userContainer(spec) && (await findSelectedUids(kube, saved))
  return (target) => {
    const { resource, namespace, name, uid } = target.source ?? target
    const home = isType(resource, NAMESPACES) ? name : namespace
    return (!namespaces || !home || namespaces.has(home)) && (!uids || uids.has(uid))
  }
}

async function findSelectedUids(kube: Kube, saved: SavedPlan): Promise<Set<string>> {
  const { spec } = saved
  const byType = new Map<Resource, { namespace: string; name: string }[]>()
  for (const { resource, namespace, name } of foundTargets(saved)) {
    if (!byType.has(resource)) byType.set(resource, [])
    byType.get(resource)?.push({ namespace, name })
  }
  const uids = new Set<string>()
  for (const [type, names] of byType) {
    const namespaces = spec.targets.allNamespaces ? undefined : [...new Set(names.map(({ namespace }) => namespace))]
    const listing = { kube, spec, type, versions: [type.version], namespaces }
    const readsEach = namesObjects(spec.targets) && !spec.targets.fieldSelector
    for await (const objects of readsEach ? getSelected(listing, names) : listSelected(listing))
      for (const { metadata } of objects) uids.add(metadata.uid)
  }
  return uids
}
