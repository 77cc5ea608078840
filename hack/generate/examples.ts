import { specSchema } from '../../src/actions/batch-schema.ts'
import { findAction } from '../../src/actions/registry.ts'
import { NODE } from '../../src/api/pod.ts'
import type { OwnObject } from '../../src/api/rbac.ts'
import { DEFAULT_IMAGE } from '../../src/api/release.ts'
import { CONFIG_MAPS, DEPLOYMENTS, SERVICE_ACCOUNTS } from '../../src/api/resources.ts'
import type { BatchRequest, DefaultedRequest } from '../../src/client/request/defaults.ts'
import { exportBatch } from '../../src/client/request/export.ts'
import { type Resource, resourceName } from '../../src/kube/paths.ts'
import { NAMESPACE, WIDGETS } from './example-objects.ts'

interface Example {
  about: string
  spec: BatchRequest['spec']
  selects?: Resource
  /** If not what it selects. */
  writes?: Resource
}

function on(selects: Resource, selector: string, spec: BatchRequest['spec']): Pick<Example, 'spec' | 'selects'> {
  return {
    selects,
    spec: { ...spec, targets: { resources: [resourceName(selects)], namespaces: [NAMESPACE], selector } },
  }
}

const onSettings = (action: BatchRequest['spec']['action']): ReturnType<typeof on> =>
  on(CONFIG_MAPS, 'purpose=settings', { action })

const NODES: Resource = { group: '', version: 'v1', plural: 'nodes', kind: 'Node', namespaced: false }

const onPool = (action: BatchRequest['spec']['action']): ReturnType<typeof on> => ({
  selects: NODES,
  spec: { action, targets: { resources: [resourceName(NODES)], selector: `pool=${NAMESPACE}` } },
})

export const EXAMPLES: Record<string, Example> = {
  migrate: {
    about: 'Store every Widget as v2, and trim storedVersions.',
    selects: WIDGETS,
    spec: { action: { migrate: { to: 'v2', settle: '60s' } }, targets: { resources: [resourceName(WIDGETS)] } },
  },
  rewrite: { about: 'Store ConfigMaps again, under the present encryption key.', ...onSettings({ rewrite: {} }) },
  label: { about: 'Label ConfigMaps.', ...onSettings({ label: { set: { team: 'payments' } } }) },
  annotate: { about: 'Annotate ConfigMaps.', ...onSettings({ annotate: { set: { owner: 'platform' } } }) },
  patch: {
    about: 'Patch ConfigMaps.',
    ...onSettings({ patch: { type: 'merge', patch: '{"data": {"level": "info"}}' } }),
  },
  delete: { about: 'Delete scratch ConfigMaps.', ...on(CONFIG_MAPS, 'purpose=scratch', { action: { delete: {} } }) },
  restart: {
    about: 'Restart Deployments, two rollouts at a time.',
    ...on(DEPLOYMENTS, 'app=web', { action: { restart: {} }, maxParallel: 2 }),
  },
  scale: {
    about: 'Scale Deployments to zero.',
    ...on(DEPLOYMENTS, 'app=reports', { action: { scale: { replicas: 0 } } }),
  },
  cordon: { about: 'Cordon the nodes of a pool.', ...onPool({ cordon: {} }) },
  uncordon: { about: 'Uncordon the nodes of a pool.', ...onPool({ uncordon: {} }) },
  create: {
    about: 'Create a ServiceAccount for each ConfigMap.',
    writes: SERVICE_ACCOUNTS,
    ...onSettings({
      create: { manifests: 'apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: reader-{{name}}\n' },
    }),
  },
  run: {
    about: 'Run a container for each ConfigMap.',
    ...onSettings({
      run: { image: DEFAULT_IMAGE, command: [NODE, '--print', '"audited " + process.argv[1]'], args: ['{{name}}'] },
    }),
  },
  undo: {
    about: 'Take back label.yaml, once that has ended.',
    writes: CONFIG_MAPS,
    spec: { action: { undo: { batch: 'label-example', of: 'label' } } },
  },
}

/** What --dry-run=client -o yaml prints, with the scope that the cluster would resolve given here. */
export function exampleObjects(action: string, { spec: said, selects, writes = selects }: Example): OwnObject[] {
  const spec = specSchema.parse({ ...said, serviceAccountName: 'default' })
  const userRequest = { spec: said }
  const name = `${action}-example`
  const draft: DefaultedRequest = {
    spec,
    userRequest,
    name,
    named: true,
    ownAccount: true,
    input: {},
    defaultNamespace: NAMESPACE,
    batchNamespace: NAMESPACE,
  }
  const selected = selects
    ? [{ ...selects, singular: '', shortNames: [], categories: [], verbs: [], subresources: [], preferred: true }]
    : []
  const reach = {
    written: writes ? [writes] : [],
    sources: writes === selects ? [] : selected,
    namespaces:
      findAction(spec).policy.defaultNamespaces === 'all' || selects?.namespaced === false ? undefined : [NAMESPACE],
  }
  return exportBatch(draft, { spec, selected, reach, planner: {} })
}
