const GROUPS = new Set([
  ...['', 'apps', 'autoscaling', 'batch', 'policy'],
  ...`admissionregistration apiextensions apiregistration authentication authorization certificates coordination discovery
  events flowcontrol.apiserver internal.apiserver networking node rbac.authorization resource scheduling storage
  storagemigration`
    .split(/\s+/)
    .map((name) => `${name}.k8s.io`),
])

/** Whether the API server itself serves the group. Others that end in k8s.io, such as Gateway API's, are of CRDs. */
export function isBuiltInGroup(group: string): boolean {
  return GROUPS.has(group)
}
