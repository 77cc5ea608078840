import type { V1Deployment } from '@kubernetes/client-node'
import type { Kube } from '../kube/client.ts'
import { isForbidden, isNotFound } from '../kube/errors.ts'
import { resourcePath } from '../kube/paths.ts'
import { ANNOTATIONS, COORDINATOR, SYSTEM_NAMESPACE } from './names.ts'
import { ignoring } from './requests.ts'
import { DEPLOYMENTS } from './resources.ts'
import type { Settings } from './settings.ts'

export const COORDINATOR_PATH: string = resourcePath(DEPLOYMENTS, { namespace: SYSTEM_NAMESPACE, name: COORDINATOR })

/**
 * kustomize's `images:` replaces the image in the coordinator's Deployment, and cannot see the workers' in the settings.
 * Resolves to a function that makes the same replacement there.
 */
export async function readImageReplacement(kube: Kube): Promise<(settings: Settings) => Settings> {
  const deployment = await kube
    .request<V1Deployment>({ path: COORDINATOR_PATH })
    .catch(ignoring(isNotFound, isForbidden))
  const written = deployment?.metadata?.annotations?.[ANNOTATIONS.image]
  const { image } = deployment?.spec?.template.spec?.containers.find(({ name }) => name === 'coordinator') ?? {}
  return (settings) => (image && settings.image === written ? { ...settings, image } : settings)
}
