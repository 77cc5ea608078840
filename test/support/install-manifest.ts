// The manifests of a small operator, with whatever needs something listed before what it needs.
import { api } from './api.ts'
import { onCleanup } from './cleanup.ts'
import { crdsPath } from './crds.ts'
import { uniqueName } from './names.ts'
import type { Json } from './process.ts'

export interface Install {
  namespace: string
  items: Json[]
  /** Where each object is stored, by its kind. */
  paths: Record<string, string>
}

const RBAC = 'rbac.authorization.k8s.io'

export function installManifest(): Install {
  const namespace = uniqueName('install')
  const group = `${namespace}.example.com`
  const paths: Record<string, string> = {}
  function object(apiVersion: string, kind: string, rest: Json = {}): Json {
    const root = apiVersion === 'v1' ? '/api' : '/apis'
    paths[kind] = `${root}/${apiVersion}/namespaces/${namespace}/${kind.toLowerCase()}s/operator`
    return { apiVersion, kind, metadata: { name: 'operator', namespace }, ...rest }
  }
  const labels = { app: 'operator' }
  const pod = { serviceAccountName: 'operator', containers: [{ name: 'operator', image: 'localhost/operator:1' }] }
  const spec = { type: 'object', properties: { size: { type: 'integer' } } }
  const items = [
    object(`${group}/v1`, 'Gadget', { spec: { size: 1 } }),
    object('apps/v1', 'Deployment', {
      spec: { replicas: 0, selector: { matchLabels: labels }, template: { metadata: { labels }, spec: pod } },
    }),
    object(`${RBAC}/v1`, 'RoleBinding', {
      roleRef: { apiGroup: RBAC, kind: 'Role', name: 'operator' },
      subjects: [{ kind: 'ServiceAccount', name: 'operator', namespace }],
    }),
    object(`${RBAC}/v1`, 'Role', { rules: [{ apiGroups: [group], resources: ['gadgets'], verbs: ['get'] }] }),
    object('v1', 'ServiceAccount'),
    {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: `gadgets.${group}` },
      spec: {
        group,
        scope: 'Namespaced',
        names: { plural: 'gadgets', kind: 'Gadget' },
        versions: [
          {
            name: 'v1',
            served: true,
            storage: true,
            schema: { openAPIV3Schema: { type: 'object', properties: { spec } } },
          },
        ],
      },
    },
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } },
  ]
  const clusterPaths = {
    CustomResourceDefinition: `${crdsPath}/gadgets.${group}`,
    Namespace: `/api/v1/namespaces/${namespace}`,
  }
  for (const path of Object.values(clusterPaths)) onCleanup(() => api.delete(path))
  return { namespace, items, paths: { ...paths, ...clusterPaths } }
}
