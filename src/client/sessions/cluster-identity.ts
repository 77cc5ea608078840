import type { Batch } from '../../api/batch.ts'
import { ANNOTATIONS } from '../../api/names.ts'
import { ignoring } from '../../api/requests.ts'
import { NAMESPACES } from '../../api/resources.ts'
import type { Kube } from '../../kube/client.ts'
import { isForbidden, isNotFound } from '../../kube/errors.ts'
import type { KubeObject } from '../../kube/objects.ts'
import { resourcePath } from '../../kube/paths.ts'
import { StartError } from '../errors.ts'

interface ClusterIdentity {
  server: string
  context: string
  /** The UID of kube-system, which outlasts a change of address, and differs for a new cluster at the same address. */
  uid?: string
}

export async function identifyCluster(kube: Kube): Promise<ClusterIdentity> {
  const system = await kube
    .request<KubeObject>({ path: resourcePath(NAMESPACES, { name: 'kube-system' }), metadataOnly: true })
    .catch(ignoring(isForbidden, isNotFound))
  return { server: kube.server, context: kube.context, uid: system?.metadata.uid }
}

export async function findClusterMismatch(kube: Kube, { metadata }: Batch): Promise<Error | undefined> {
  const planned: Partial<ClusterIdentity> = JSON.parse(metadata.annotations?.[ANNOTATIONS.cluster] ?? '{}')
  const current = await identifyCluster(kube)
  if (planned.uid && current.uid ? planned.uid === current.uid : planned.server === current.server) return undefined
  return new StartError(
    `batch ${metadata.name} belongs to another cluster: ${planned.context} (${planned.server}), not ${kube.context} (${kube.server})`,
    'Choose that cluster with --context.',
  )
}
