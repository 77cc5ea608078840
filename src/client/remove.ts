import pMap from 'p-map'
import type { Batch } from '../api/batch.ts'
import { LABELS, MANAGED, MANAGED_BY } from '../api/names.ts'
import { ignoring } from '../api/requests.ts'
import {
  CLUSTER_ROLE_BINDINGS,
  CLUSTER_ROLES,
  CONFIG_MAPS,
  JOBS,
  PODS,
  ROLE_BINDINGS,
  ROLES,
  SECRETS,
  SERVICE_ACCOUNTS,
} from '../api/resources.ts'
import type { Kube } from '../kube/client.ts'
import { isForbidden } from '../kube/errors.ts'
import { listAll } from '../kube/list.ts'
import type { KubeObject } from '../kube/objects.ts'
import { type Resource, resourcePath } from '../kube/paths.ts'
import { pause } from '../kube/waiting.ts'
import type { Session } from './session.ts'

const BELONGINGS = [
  JOBS,
  PODS,
  CONFIG_MAPS,
  SECRETS,
  SERVICE_ACCOUNTS,
  ROLES,
  ROLE_BINDINGS,
  CLUSTER_ROLES,
  CLUSTER_ROLE_BINDINGS,
]
const PATIENCE_MS = 60_000

type Place = { type: Resource; namespace?: string }

export function removeBatch(session: Session, batch: Pick<Batch, 'metadata'>): Promise<string[]> {
  return session.remove(batch)
}

/** Deletes the Jobs, records and RBAC objects of a batch. Resolves to the types of which some are still there. */
export function removeBelongings(kube: Kube, batch: Pick<Batch, 'metadata'>): Promise<string[]> {
  const { namespace, uid } = batch.metadata
  const places = BELONGINGS.map((type) => ({ type, namespace: type.namespaced ? namespace : undefined }))
  return sweep(kube, [...places, { type: ROLE_BINDINGS }], `${LABELS.batchUid}=${uid}`, PATIENCE_MS)
}

/** Deletes what any batch has left anywhere, also one that was deleted earlier. Resolves as `removeBatch` does. */
export function removeAllBelongings(kube: Kube, patienceMs: number): Promise<string[]> {
  const everywhere = BELONGINGS.map((type) => ({ type }))
  return sweep(kube, everywhere, `${LABELS.batchUid},${MANAGED_BY}=${MANAGED[MANAGED_BY]}`, patienceMs)
}

/** The garbage collector would do this too, but at 20 objects a second, and not at all once the CRD is gone. */
async function sweep(kube: Kube, places: Place[], labelSelector: string, patienceMs: number): Promise<string[]> {
  async function clear({ type, namespace }: Place): Promise<void> {
    const body = { propagationPolicy: 'Background' }
    const path = resourcePath(type, { namespace })
    await kube.send({ method: 'DELETE', path, query: { labelSelector }, body }).catch(ignoring(isForbidden))
  }

  for (const deadline = Date.now() + patienceMs; ; await pause(200)) {
    const found = await pMap(places, (place) => occupied(kube, place, labelSelector))
    const left = found.flat()
    if (!left.length || Date.now() > deadline) return [...new Set(left.map(({ type }) => type.plural))]
    // Type by type, so that no Job is left to make a pod again.
    for (const ofType of found) await pMap(ofType, clear, { concurrency: 4 })
  }
}

/** One place for each namespace that has such objects, since a collection is deleted a namespace at a time. */
async function occupied(kube: Kube, { type, namespace }: Place, labelSelector: string): Promise<Place[]> {
  const paths = [resourcePath(type, { namespace })]
  const objects = await listAll<KubeObject>(kube, { paths, labelSelector, metadataOnly: true }).catch(
    ignoring(isForbidden),
  )
  return [...new Set(objects?.map(({ metadata }) => metadata.namespace))].map((one) => ({ type, namespace: one }))
}
