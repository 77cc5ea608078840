import type { Right } from '../actions/definition.ts'
import { MERGE_PATCH } from '../api/requests.ts'
import { isType } from '../api/resources.ts'
import type { Request } from '../kube/client.ts'
import { ApiError, isNotFound, isTransient } from '../kube/errors.ts'
import type { Identity } from '../records/plan.ts'
import type { TargetContext } from '../target/context.ts'
import { objectPath } from '../target/context.ts'
import type { Evidence } from './retry-policy.ts'

/**
 * Asks, without changing anything, whether the server copes with objects like one that keeps failing. `peers` are its
 * neighbours in the plan. Undefined means that it does not, so this is an outage.
 */
export async function checkHealth(
  send: TargetContext['send'],
  rights: Right[],
  target: Identity,
  peers: Identity[],
): Promise<Evidence | undefined> {
  const errorFrom = (request: Request): Promise<ApiError | undefined> =>
    send({ ...request, metadataOnly: true }).then(
      () => undefined,
      (error: unknown) => (error instanceof ApiError ? error : Promise.reject(error)),
    )

  // Only etcd can say that a name is free.
  const readError = await errorFrom({ path: objectPath({ ...target, name: 'concur-health-check' }) })
  if (readError && !(isNotFound(readError) && readError.details?.name)) return undefined

  const patch = rights.find(({ verbs }) => verbs.includes('patch'))
  let evidence: Evidence | undefined = 'read'
  for (const peer of patch ? closestKin(target, peers) : []) {
    const path = objectPath(peer, patch?.subresource)
    const error = await errorFrom({
      method: 'PATCH',
      path,
      query: { dryRun: 'All' },
      contentType: MERGE_PATCH,
      body: {},
    })
    if (!error) return 'dryRun'
    if (isTransient(error)) evidence = undefined
  }
  return evidence
}

/** Webhooks are chosen by type and namespace, so only a peer that shares them passes through the same ones. */
function closestKin({ resource, namespace }: Identity, peers: Identity[]): Identity[] {
  const ofType = peers.filter((peer) => isType(peer.resource, resource))
  const beside = ofType.filter((peer) => peer.namespace === namespace)
  return beside.length ? beside : ofType
}
