import type { Planner, PlanRequest, Reach, Scope } from '../actions/planner.ts'
import { findAction } from '../actions/registry.ts'
import { selectsObjects } from '../api/selection.ts'
import type { Kube } from '../kube/client.ts'
import { discover } from '../kube/discovery.ts'
import type { Store } from '../records/store.ts'
import { selectedNamespaces } from './namespaces.ts'
import { checkRequest } from './request.ts'
import { selectedTypes } from './types.ts'

/** A request that has been checked against the cluster, and can be planned. */
export interface ResolvedRequest extends Scope {
  planner: Planner
  /** What the batch touches, as far as can be told before listing. */
  reach: Reach
}

export async function resolveRequest(kube: Kube, store: Store, request: PlanRequest): Promise<ResolvedRequest> {
  const { spec, input } = request
  await checkRequest(spec, input)
  const discovery = await discover(kube)
  const selected = selectedTypes(discovery, spec)
  const defaultNamespace = spec.targets.namespaces?.[0] ?? request.defaultNamespace
  const namespaces = selectsObjects(spec) ? await selectedNamespaces(kube, spec, defaultNamespace) : [defaultNamespace]

  const scope = { ...request, kube, store, defaultNamespace, discovery, selected, namespaces }
  const planner = (await findAction(spec).plan?.(scope)) ?? {}
  return { ...scope, planner, reach: planner.reach ?? { written: selected, sources: [], namespaces } }
}
