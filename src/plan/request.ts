import type { Planner, PlanRequest, Reach, Scope } from '../actions/planner.ts'
import { findAction } from '../actions/registry.ts'
import { MAX_RUN_PAGE_SIZE } from '../api/limits.ts'
import type { BatchSpec } from '../api/spec.ts'
import { filtersNamespaces, filtersObjects, selectsObjects } from '../api/spec.ts'
import type { Kube } from '../kube/client.ts'
import { discover } from '../kube/discovery.ts'
import { checkFieldSelector, labelMatcher, wholeNameRegex } from '../match/selector.ts'
import type { Input, Store } from '../records/store.ts'
import { compileFilter } from '../target/filter.ts'
import { InputError } from '../text/input-error.ts'
import type { Key } from '../text/keys.ts'
import { mayBeSecret, parseKeys } from './keys.ts'
import { selectedNamespaces } from './namespaces.ts'
import { selectedTypes } from './types.ts'

/** Refuses a request for any fault that shows without asking the cluster. */
export async function checkRequest(spec: BatchSpec, input: Input): Promise<void> {
  const { targets } = spec
  const { name, selection, executor } = findAction(spec)
  checkSelection(spec)
  if (selection === 'filtered types' && !targets.all && !filtersObjects(targets)) {
    throw new InputError(`${name} needs --all or a filter on objects`, 'Add --all, -l, --field-selector or --where.')
  }
  if (executor.kind === 'container' && (spec.pageSize ?? 1) > MAX_RUN_PAGE_SIZE) {
    throw new InputError(`--page-size can be at most ${MAX_RUN_PAGE_SIZE} for ${name}`)
  }
  if ((spec.minTargets ?? 0) > (spec.maxTargets ?? Number.POSITIVE_INFINITY)) {
    throw new InputError('--min-targets is more than --max-targets')
  }
  if (targets.fieldSelector !== undefined) checkFieldSelector(targets.fieldSelector)
  if (targets.namespaceSelector !== undefined) labelMatcher(targets.namespaceSelector)
  if (targets.namespaceRegex !== undefined) wholeNameRegex(targets.namespaceRegex)
  await compileFilter(targets)
  if (executor.kind === 'worker') await executor.start({ batchUid: '', input })
}

function checkSelection(spec: BatchSpec): void {
  const { targets } = spec
  const { name, selection } = findAction(spec)
  if (targets.resources?.length && targets.group) throw new InputError('give resource types or --group, not both')
  if (selection === 'batch') {
    if (selectsObjects(spec) || filtersObjects(targets) || filtersNamespaces(targets)) {
      throw new InputError(`${name} takes no selection: its targets are what the other batch changed`)
    }
    return
  }
  if (selectsObjects(spec)) return
  if (selection !== 'each') {
    throw new InputError(`${name} needs resource types`, 'Name them as for kubectl get, such as deploy,sts.')
  }
  const { namespaces = [], ...others } = targets
  if (namespaces.length > 1 || Object.values(others).some(Boolean)) {
    throw new InputError('the selection flags have nothing to select', 'Add --each RESOURCES.')
  }
}

/** A request that has been checked against the cluster, and can be planned. */
export interface ResolvedRequest extends Scope {
  planner: Planner
  keys: Key[]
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
  const keys = parseKeys(planner.keys ?? [], scope)
  const reach = planner.reach ?? { written: selected, sources: [], namespaces }
  return {
    ...scope,
    planner,
    keys,
    reach: { ...reach, secretValues: reach.secretValues || mayBeSecret(keys, selected) },
  }
}
