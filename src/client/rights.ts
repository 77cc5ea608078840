import { rightsOnTargets } from '../actions/registry.ts'
import { narrowing } from '../actions/trim.ts'
import { BATCHES } from '../api/batch.ts'
import { type Rule, rule } from '../api/rbac.ts'
import {
  CLUSTER_ROLE_BINDINGS,
  CLUSTER_ROLES,
  CONFIG_MAPS,
  CRDS,
  isType,
  NAMESPACES,
  ROLE_BINDINGS,
  ROLES,
  SECRETS,
} from '../api/resources.ts'
import type { BatchSpec } from '../api/spec.ts'
import { undoableAs } from '../api/traits.ts'
import { type Resource, resourceName } from '../kube/paths.ts'
import { storesSecrets } from '../plan/plan.ts'
import type { Scope } from '../plan/scope.ts'
import type { PlanHeader } from '../records/plan.ts'

/** What a batch touches. */
export interface Reach {
  written: Resource[]
  /** Selected, but only read. */
  sources: Resource[]
  /** Undefined for all. */
  namespaces: string[] | undefined
}

export interface Rights {
  /** In the batch's own namespace. */
  home: Rule[]
  /** In each of `namespaces`. */
  namespaced: Rule[]
  namespaces: string[] | undefined
  cluster: Rule[]
}

export function reachOfPlan(spec: BatchSpec, { resources, written, sources, namespaces }: PlanHeader): Reach {
  const pick = (indexes: number[]): Resource[] => resources.filter((_, index) => indexes.includes(index))
  const everywhere = spec.targets.allNamespaces || (spec.action.migrate && !narrowing(spec.targets))
  return { written: pick(written), sources: pick(sources), namespaces: everywhere ? undefined : namespaces }
}

/** As far as can be told before listing. */
export function reachOfScope({ spec, written, selected, namespaces, templates }: Scope): Reach {
  if (!spec.action.create) return { written, sources: [], namespaces }
  const named = templates.flatMap(({ type, metadata }) =>
    type.namespaced && metadata.namespace ? [String(metadata.namespace)] : [],
  )
  const follows = templates.some(({ type, metadata }) => type.namespaced && !metadata.namespace)
  const anywhere =
    !namespaces ||
    named.some((name) => name.includes('{{')) ||
    (follows && selected.some((type) => isType(type, NAMESPACES)))
  return {
    written,
    sources: selected,
    namespaces: anywhere ? undefined : [...new Set([...named, ...(follows || selected.length ? namespaces : [])])],
  }
}

/** What the action needs on its targets, whoever runs it. */
export function actionRights(spec: BatchSpec, { written, sources, namespaces }: Reach): Rights {
  const rights: Rights = { home: [], namespaced: [], namespaces, cluster: [] }
  if (spec.action.run) return rights
  const recheck = spec.targets.fieldSelector ? ['get', 'list'] : ['get']
  for (const type of written) {
    for (const { verbs, subresource } of rightsOnTargets(spec.action)) allow(rights, type, verbs, subresource)
    if (spec.targets.fieldSelector && !spec.action.create) allow(rights, type, recheck)
  }
  for (const type of sources) allow(rights, type, recheck)
  // Every CRD's group has a dot.
  const names = spec.action.migrate ? written.filter(({ group }) => group.includes('.')).map(resourceName) : []
  if (names.length) rights.cluster.push(rule(CRDS, ['get'], { names }))
  if (names.length && !narrowing(spec.targets))
    rights.cluster.push(rule(CRDS, ['patch'], { names, subresource: 'status' }))
  return rights
}

/** What a worker needs to follow its Batch and keep its records. */
export function recordRights(spec: BatchSpec, name: string, { written }: Reach): Rule[] {
  const secrets = storesSecrets(spec, written)
    ? [rule(SECRETS, ['get', 'create'])]
    : spec.inputSecret
      ? [rule(SECRETS, ['get'], { names: [spec.inputSecret] })]
      : []
  return [
    rule(BATCHES, ['get', 'list', 'watch'], { names: [name] }),
    rule(CONFIG_MAPS, ['get', 'create', 'update']),
    ...secrets,
  ]
}

export function createsObjects({ action }: BatchSpec): boolean {
  return rightsOnTargets(action).some(({ verbs }) => verbs.includes('create'))
}

export function workerRights(spec: BatchSpec, name: string, reach: Reach): Rights {
  const rights = { ...actionRights(spec, reach), home: spec.action.run ? [] : recordRights(spec, name, reach) }
  const writesContent = undoableAs(spec) || createsObjects(spec)
  for (const type of writesContent ? reach.written : []) allowEscalation(rights, type)
  return rights
}

/**
 * RBAC lets an account write a role or a binding, even only its labels, if it holds every right that the object gives,
 * or else the verb escalate or bind. The batch's account holds next to nothing.
 */
function allowEscalation(rights: Rights, type: Resource): void {
  if (isType(type, ROLES) || isType(type, CLUSTER_ROLES)) allow(rights, type, ['escalate'])
  if (isType(type, CLUSTER_ROLE_BINDINGS)) allow(rights, CLUSTER_ROLES, ['bind'])
  if (isType(type, ROLE_BINDINGS)) {
    // Binding a ClusterRole is authorized in the RoleBinding's namespace.
    for (const bound of [ROLES, CLUSTER_ROLES]) allow(rights, { ...bound, namespaced: true }, ['bind'])
  }
}

/** Adds what planning needs. */
export function withPlanning(rights: Rights, { spec: { targets, action }, selected }: Scope): Rights {
  const all = structuredClone(rights)
  for (const type of selected) allow(all, type, ['list'])
  if (targets.namespaceSelector || (targets.namespaceRegex && !targets.namespaces?.length)) {
    allow(all, NAMESPACES, [targets.namespaces?.length ? 'get' : 'list'])
  }
  if (action.undo) all.home.push(rule(BATCHES, ['get'], { names: [action.undo.batch] }))
  return all
}

function allow(rights: Rights, type: Resource, verbs: string[], subresource?: string): void {
  const rules = type.namespaced ? rights.namespaced : rights.cluster
  const wanted = rule(type, verbs, { subresource })
  const same = rules.find(
    ({ apiGroups, resources, resourceNames }) =>
      !resourceNames && `${apiGroups} ${resources}` === `${wanted.apiGroups} ${wanted.resources}`,
  )
  if (same) same.verbs = [...new Set([...same.verbs, ...verbs])]
  else rules.push(wanted)
}
