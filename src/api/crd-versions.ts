import type { KubeObject } from '../kube/objects.ts'

export interface Crd extends KubeObject {
  spec: { versions: { name: string; served: boolean; storage: boolean }[] }
  status?: { storedVersions?: string[] }
}

export function findStorageVersion(crd: Crd): string | undefined {
  return crd.spec.versions.find(({ storage }) => storage)?.name
}

export function hasOldVersions(crd: Crd): boolean {
  return (crd.status?.storedVersions ?? []).some((version) => version !== findStorageVersion(crd))
}
