// Random specs of built-in types, rich in fields that the API server defaults, clears or mirrors. None runs a pod.
import fc, { type Arbitrary } from 'fast-check'
import type { Json } from './process.ts'

/** Each feature is a part of a spec. A spec is one choice of each, and a change draws a few of them again. */
export interface RandomType {
  apiVersion: string
  kind: string
  plural: string
  features: Arbitrary<Json>[]
}

const oneOf = (...choices: Json[]): Arbitrary<Json> => fc.constantFrom(...choices)
const optional = (...choices: Json[]): Arbitrary<Json> => oneOf({}, ...choices)
const field = (key: string, ...values: Json[]): Arbitrary<Json> => optional(...values.map((one) => ({ [key]: one })))
const under = (keys: string[], features: Arbitrary<Json>[]): Arbitrary<Json>[] =>
  features.map((feature) => feature.map((part) => keys.reduceRight((inner, key) => ({ [key]: inner }), part)))

const labels = { app: 'random' }
const container = fc.record(
  {
    name: fc.constant('main'),
    image: oneOf('none.invalid/a:1', 'none.invalid/a:latest'),
    imagePullPolicy: oneOf('Never'),
    ports: oneOf([{ containerPort: 80 }], [{ name: 'dns', containerPort: 53, protocol: 'UDP' }]),
    env: oneOf([{ name: 'A', value: 'a' }], [{ name: 'A', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } }]),
    resources: oneOf({ limits: { cpu: '1000m' } }, { requests: { memory: '1024Mi' } }),
    readinessProbe: oneOf({ httpGet: { port: 80 } }, { tcpSocket: { port: 80 }, periodSeconds: 3 }),
  },
  { requiredKeys: ['name', 'image'] },
)
const volume = (source: Json): Json => ({ name: 'data', ...source })
const POD_SPEC = [
  fc.constant({ nodeSelector: { 'example.com/no-such-node': 'true' } }),
  container.map((main) => ({ containers: [main] })),
  optional({ serviceAccountName: 'first' }, { serviceAccountName: 'second' }, { serviceAccount: 'alias' }),
  field(
    'volumes',
    [volume({})],
    [volume({ configMap: { name: 'a' } })],
    [volume({ secret: { secretName: 'a' } }), { name: 'host', hostPath: { path: '/tmp' } }],
  ),
  field('initContainers', [{ name: 'init', image: 'none.invalid/init' }]),
  optional({ hostNetwork: true, dnsPolicy: 'ClusterFirstWithHostNet' }),
  field('securityContext', { runAsUser: 1000 }),
  field('tolerations', [{ operator: 'Exists' }], [{ key: 'a', value: 'b' }]),
]
const WORKLOAD = [
  fc.constant({ selector: { matchLabels: labels }, template: { metadata: { labels } } }),
  field('revisionHistoryLimit', 0, 3),
  field('minReadySeconds', 0, 5),
  ...under(['template', 'spec'], POD_SPEC),
]
const rolling = (other: string, rollingUpdate: Json): Json[] => [
  { type: other },
  { type: 'RollingUpdate' },
  { type: 'RollingUpdate', rollingUpdate },
]
const apps = (kind: string, ...features: Arbitrary<Json>[]): RandomType => ({
  apiVersion: 'apps/v1',
  kind,
  plural: `${kind.toLowerCase()}s`,
  features: [...WORKLOAD, ...features],
})
const utilization = (name: string): Json => ({
  type: 'Resource',
  resource: { name, target: { type: 'Utilization', averageUtilization: 50 } },
})

export const SERVICES: RandomType = {
  apiVersion: 'v1',
  kind: 'Service',
  plural: 'services',
  features: [
    oneOf(
      { type: 'ClusterIP' },
      { type: 'ClusterIP', externalIPs: ['192.0.2.1'] },
      { type: 'NodePort' },
      { type: 'NodePort', externalTrafficPolicy: 'Local' },
      { type: 'LoadBalancer' },
      { type: 'LoadBalancer', externalTrafficPolicy: 'Local' },
      { type: 'LoadBalancer', allocateLoadBalancerNodePorts: false, loadBalancerClass: 'example.com/none' },
      { type: 'LoadBalancer', allocateLoadBalancerNodePorts: false },
      { type: 'ExternalName', externalName: 'none.invalid' },
    ),
    oneOf(
      { ports: [{ port: 80 }] },
      { ports: [{ port: 81, targetPort: 8080 }] },
      { ports: [{ name: 'web', port: 80 }] },
      { ports: ['web', 'metrics'].map((name, index) => ({ name, port: 80 + index })) },
    ),
    optional(
      { sessionAffinity: 'ClientIP' },
      { sessionAffinity: 'ClientIP', sessionAffinityConfig: { clientIP: { timeoutSeconds: 60 } } },
    ),
    field('internalTrafficPolicy', 'Local'),
  ],
}

export const DEPLOYMENTS = apps(
  'Deployment',
  fc.constant({ replicas: 0 }),
  field('strategy', ...rolling('Recreate', { maxSurge: 2 })),
)

export const RANDOM_TYPES: RandomType[] = [
  SERVICES,
  DEPLOYMENTS,
  apps(
    'StatefulSet',
    fc.constant({ replicas: 0 }),
    field('updateStrategy', ...rolling('OnDelete', { partition: 1 })),
    field('persistentVolumeClaimRetentionPolicy', { whenDeleted: 'Delete' }),
    field('ordinals', { start: 0 }, { start: 2 }),
  ),
  apps('DaemonSet', field('updateStrategy', ...rolling('OnDelete', { maxUnavailable: 2 }))),
  {
    apiVersion: 'batch/v1',
    kind: 'CronJob',
    plural: 'cronjobs',
    features: [
      oneOf({ suspend: true, schedule: '@daily' }, { suspend: true, schedule: '@hourly', timeZone: 'Etc/UTC' }),
      field('concurrencyPolicy', 'Forbid'),
      field('successfulJobsHistoryLimit', 0),
      ...under(['jobTemplate', 'spec'], [field('backoffLimit', 0), field('parallelism', 2)]),
      ...under(
        ['jobTemplate', 'spec', 'template', 'spec'],
        [...POD_SPEC, oneOf({ restartPolicy: 'Never' }, { restartPolicy: 'OnFailure' })],
      ),
    ],
  },
  {
    apiVersion: 'autoscaling/v2',
    kind: 'HorizontalPodAutoscaler',
    plural: 'horizontalpodautoscalers',
    features: [
      fc.constant({ maxReplicas: 5, scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'absent' } }),
      field('minReplicas', 2),
      field('metrics', [utilization('memory')], [utilization('cpu'), utilization('memory')]),
      field('behavior', { scaleDown: { stabilizationWindowSeconds: 60 } }, { scaleUp: { selectPolicy: 'Min' } }),
    ],
  },
  {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'NetworkPolicy',
    plural: 'networkpolicies',
    features: [
      fc.constant({ podSelector: { matchLabels: labels } }),
      field('ingress', [{}], [{ ports: [{ port: 80 }] }]),
      field('egress', [{ ports: [{ port: 53, protocol: 'UDP' }] }]),
      field('policyTypes', ['Egress'], ['Ingress', 'Egress']),
    ],
  },
]

const isMap = (value: Json): boolean => typeof value === 'object' && value !== null && !Array.isArray(value)

function merge(a: Json, b: Json): Json {
  if (!isMap(a) || !isMap(b)) return b
  return { ...a, ...Object.fromEntries(Object.entries(b).map(([key, value]) => [key, merge(a[key], value)])) }
}

/** The merge patch from one manifest to another. As a user's would, it names no field that the server has added. */
export function mergePatchBetween(from: Json, to: Json): Json {
  if (!isMap(from) || !isMap(to)) return to ?? null
  const keys = Object.keys({ ...from, ...to }).filter((key) => JSON.stringify(from[key]) !== JSON.stringify(to[key]))
  return Object.fromEntries(keys.map((key) => [key, mergePatchBetween(from[key], to[key])]))
}

/** Pairs of specs that differ in some features. The server may refuse either. */
export function sampleSpecs({ features }: RandomType, seed: number, count: number): { from: Json; to: Json }[] {
  const pairs = fc
    .tuple(...features.map((feature) => fc.tuple(feature, feature, fc.boolean())))
    .map((choices) => ({
      from: choices.map(([first]) => first).reduce(merge),
      to: choices.map(([first, second, changes]) => (changes ? second : first)).reduce(merge),
    }))
    .filter(({ from, to }) => Object.keys(mergePatchBetween(from, to)).length > 0)
  return fc.sample(pairs, { seed, numRuns: count, unbiased: true })
}
