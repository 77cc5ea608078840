// What kind of selection a spec makes.
import type { BatchSpec, Targets } from './spec.ts'

export function selectsObjects({ targets }: BatchSpec): boolean {
  return Boolean(targets.resources?.length || targets.group)
}

export function filtersObjects({ selector, fieldSelector, where }: Targets): boolean {
  return Boolean(selector || fieldSelector || where)
}

export function filtersNamespaces({
  namespaces,
  namespaceSelector,
  namespaceRegex,
  excludeNamespaces,
}: Targets): boolean {
  return Boolean(namespaces?.length || namespaceSelector || namespaceRegex || excludeNamespaces?.length)
}
