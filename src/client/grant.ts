import pMap from 'p-map'
import type { Batch } from '../api/batch.ts'
import {
  ANNOTATIONS,
  batchLabels,
  DEFAULT_BATCH_NAMESPACE,
  GRANT_PREFIX,
  LABELS,
  MANAGED,
  ownedBy,
} from '../api/names.ts'
import {
  apiPaths,
  binding,
  type Metadata,
  type OwnObject,
  type Rule,
  role,
  rule,
  serviceAccountSubject,
} from '../api/rbac.ts'
import { ignoring } from '../api/requests.ts'
import { isType, NAMESPACES } from '../api/resources.ts'
import type { Kube } from '../kube/client.ts'
import { isConflict, isForbidden, isGone } from '../kube/errors.ts'
import type { KubeObject } from '../kube/objects.ts'
import { isTerminating } from '../kube/terminating.ts'
import type { PlanHeader } from '../records/plan.ts'
import { whoAmI } from './cluster-info.ts'
import { StartError } from './errors.ts'
import { withOptionalRights } from './optional-rights.ts'
import { createsObjects, type Rights, reachOfPlan, workerRights } from './rights.ts'

/** Past this, one binding across the cluster costs far less than one in each namespace. */
const MAX_BINDINGS = 100

/** When one binding across the cluster may stand in for a binding in each of the batch's namespaces. */
interface MayWiden {
  forMany: boolean
  forTerminating: boolean
  forMissing: boolean
}

export function hasOwnAccount({ metadata }: Batch): boolean {
  return metadata.annotations?.[ANNOTATIONS.ownAccount] === 'true'
}

/**
 * Gives the batch's ServiceAccount what its Jobs need, under the caller's own rights. Everything hangs from one Role,
 * and one ClusterRole, named after the batch's UID, which the coordinator deletes at the end.
 */
export function grantRights(kube: Kube, batch: Batch, header: PlanHeader): Promise<void> {
  const { written } = reachOfPlan(batch.spec, header)
  // A missing namespace was deleted since planning, unless the batch is about to create it.
  const forMissing = createsObjects(batch.spec) && written.some((type) => isType(type, NAMESPACES))
  return grant(kube, batch, header, { forMany: true, forTerminating: true, forMissing })
}

async function grant(kube: Kube, batch: Batch, header: PlanHeader, mayWiden: MayWiden): Promise<void> {
  const { metadata, spec } = batch
  const rights = await withOptionalRights(kube, spec, workerRights(spec, metadata.name, reachOfPlan(spec, header)))
  if (!hasOwnAccount(batch)) {
    // The user's account gets the records, if the user may give that. Otherwise it must have them already.
    return grantAtHome(kube, batch, rights.home).catch(ignoring(isForbidden))
  }
  await ensure(kube, {
    apiVersion: 'v1',
    kind: 'ServiceAccount',
    metadata: {
      namespace: metadata.namespace,
      name: spec.serviceAccountName,
      labels: batchLabels(metadata),
      ownerReferences: ownedBy(metadata),
    },
    automountServiceAccountToken: false,
  })
  const away = rights.namespaces?.filter((namespace) => namespace !== metadata.namespace)
  const targetsHome = rights.namespaces?.includes(metadata.namespace)
  await Promise.all([
    grantAtHome(kube, batch, [...rights.home, ...(targetsHome ? rights.namespaced : [])]),
    grantAway(kube, batch, { ...rights, namespaces: rights.namespaced.length ? away : [] }, mayWiden),
  ])
}

/**
 * Anyone who may use a namespace can write a Batch and a plan there that ask for anything. Granting that on their word
 * would lend them the caller's rights, so outside the shared namespace only the submitter grants beyond the batch's own.
 */
export async function grantAgain(kube: Kube, batch: Batch, header: PlanHeader): Promise<void> {
  const { name, namespace, annotations } = batch.metadata
  const { namespaces, namespaced, cluster } = workerRights(batch.spec, name, reachOfPlan(batch.spec, header))
  const staysHome = !cluster.length && (!namespaced.length || namespaces?.every((one) => one === namespace))
  const submitter = annotations?.[ANNOTATIONS.submittedBy]
  if (hasOwnAccount(batch) && !staysHome && !(await mayActFor(kube, batch))) {
    throw new StartError(
      `batch ${name} needs rights outside namespace ${namespace}, which only the user who submitted it may grant again`,
      `Ask ${submitter ? `"${submitter}"` : 'that user'} to do this, or make a new batch of your own.`,
    )
  }
  await grant(kube, batch, header, { forMany: false, forTerminating: false, forMissing: false })
}

/** Whether the caller's rights may be used for this batch outside its own namespace. */
export async function mayActFor(kube: Kube, { metadata: { namespace, annotations } }: Batch): Promise<boolean> {
  return namespace === DEFAULT_BATCH_NAMESPACE || annotations?.[ANNOTATIONS.submittedBy] === (await whoAmI(kube))
}

export async function revokeRights(
  kube: Kube,
  { metadata: { namespace, uid } }: Pick<Batch, 'metadata'>,
): Promise<void> {
  for (const anchor of [role({ name: GRANT_PREFIX + uid }, []), role({ name: GRANT_PREFIX + uid, namespace }, [])]) {
    // Where the caller may not, the coordinator may, and will.
    await kube.request({ method: 'DELETE', path: apiPaths(anchor).object }).catch(ignoring(isGone, isForbidden))
  }
}

async function grantAtHome(kube: Kube, batch: Batch, rules: Rights['home']): Promise<void> {
  if (!rules.length) return
  const { metadata } = batch
  const { namespace } = metadata
  const anchor = role(
    { namespace, name: GRANT_PREFIX + metadata.uid, labels: batchLabels(metadata), ownerReferences: ownedBy(metadata) },
    rules,
  )
  const hanging = await hangFrom(kube, batch, anchor)
  await ensure(kube, binding({ ...hanging('home'), namespace }, anchor, accountOf(batch)))
}

async function grantAway(
  kube: Kube,
  batch: Batch,
  { namespaced, namespaces, cluster }: Rights,
  mayWiden: MayWiden,
): Promise<void> {
  if (namespaces?.length === 0 && !cluster.length) return
  const anchor = role({ name: GRANT_PREFIX + batch.metadata.uid, labels: batchLabels(batch.metadata) }, namespaced)
  const hanging = await hangFrom(kube, batch, anchor)
  const account = accountOf(batch)
  async function grantInCluster(part: string, rules: Rule[]): Promise<void> {
    const granted = role(hanging(part), rules)
    await ensure(kube, granted)
    await ensure(kube, binding(hanging(part), granted, account))
  }
  const bindEverywhere = (): Promise<unknown> => ensure(kube, binding(hanging('all'), anchor, account))

  if (cluster.length) await grantInCluster('cluster', cluster)
  if (!namespaces) return void (await bindEverywhere())
  if (namespaces.length > MAX_BINDINGS && mayWiden.forMany && (await bindEverywhere().catch(ignoring(isForbidden))))
    return

  let widens = false
  async function bindIn(namespace: string): Promise<void> {
    try {
      await ensure(kube, binding({ ...hanging('targets'), namespace }, anchor, account))
    } catch (error) {
      if (isTerminating(error)) widens ||= mayWiden.forTerminating
      else if (isGone(error)) widens ||= mayWiden.forMissing
      else throw error
    }
  }
  await pMap(namespaces, bindIn, { concurrency: 8 })
  if (widens) await bindEverywhere()
  // A namespace takes its bindings with it, so only a cluster-scoped one lets a worker see that it was deleted.
  else if (namespaces.length)
    await grantInCluster('namespaces', [rule(NAMESPACES, ['get', 'watch'], { names: namespaces })]).catch(
      ignoring(isForbidden),
    )
}

/** Names carry the anchor's UID, so a retry never meets leftovers that the garbage collector is about to delete. */
async function hangFrom(kube: Kube, { metadata }: Batch, anchor: OwnObject): Promise<(part: string) => Metadata> {
  const { name, uid } = (await ensure(kube, anchor)).metadata
  return (part) => ({
    name: `${name}-${part}-${uid.slice(0, 8)}`,
    labels: { ...MANAGED, [LABELS.batch]: metadata.name, [LABELS.batchUid]: metadata.uid },
    ownerReferences: [{ apiVersion: anchor.apiVersion, kind: anchor.kind, name, uid }],
  })
}

function accountOf({ metadata, spec }: Batch): ReturnType<typeof serviceAccountSubject> {
  return serviceAccountSubject(metadata.namespace, spec.serviceAccountName)
}

function ensure(kube: Kube, manifest: OwnObject): Promise<KubeObject> {
  const { collection, object } = apiPaths(manifest)
  return kube
    .request<KubeObject>({ method: 'POST', path: collection, body: manifest })
    .catch((error: unknown) => (isConflict(error) ? kube.request<KubeObject>({ path: object }) : Promise.reject(error)))
}
