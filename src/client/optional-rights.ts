import { findAction } from '../actions/registry.ts'
import type { Rule } from '../api/rbac.ts'
import type { BatchSpec } from '../api/spec.ts'
import type { Kube } from '../kube/client.ts'
import { missingRights } from './access.ts'
import type { Rights } from './rights.ts'

/** Adds the rights that a worker can do without, if the user holds them in all of the batch's namespaces. */
export async function withOptionalRights(kube: Kube, spec: BatchSpec, rights: Rights): Promise<Rights> {
  const rules = optionalRights(spec)
  const needs = rules.map((rule) => ({ rule, namespaces: rights.namespaces }))
  if (!rules.length || (await missingRights(kube, needs)).length) return rights
  return { ...rights, namespaced: [...rights.namespaced, ...rules] }
}

export function optionalRights(spec: BatchSpec): Rule[] {
  return findAction(spec).otherRights?.([], spec.targets).optional ?? []
}
