// Workloads for a pool of stand-in nodes, and a witness of what a drain does to them.
import { api } from './api.ts'
import { eventually } from './eventually.ts'
import { type NodePool, ZONE } from './kubelet.ts'
import type { Json } from './process.ts'
import { watch } from './watch.ts'
import { workloadPath } from './workloads.ts'

export const podsPath = (namespace: string): string => `/api/v1/namespaces/${namespace}/pods`

export function isReadyPod({ metadata, status }: Json): boolean {
  return (
    !metadata.deletionTimestamp && status.conditions?.some((one: Json) => one.type === 'Ready' && one.status === 'True')
  )
}

/** A workload whose pods are labelled `app=NAME`. Resolves once they are all ready. */
export async function createApp(
  pool: NodePool,
  namespace: string,
  name: string,
  { replicas = 1, plural = 'replicasets', pod = {} }: Json = {},
): Promise<void> {
  const labels = { app: name }
  const template = { metadata: { labels }, spec: { ...pool.podSpec, ...pod } }
  const order = plural === 'statefulsets' && { podManagementPolicy: 'Parallel' }
  await api.create(workloadPath(namespace, plural), {
    metadata: { name },
    spec: { replicas, selector: { matchLabels: labels }, template, ...order },
  })
  await eventually(`the pods of ${name}`, async () => {
    return (await api.list(podsPath(namespace), `app=${name}`)).filter(isReadyPod).length === replicas
  })
}

/** Resolves to the budget's path, once the disruption controller has counted its pods. */
export async function createBudget(namespace: string, app: string, maxUnavailable: number): Promise<string> {
  const budgets = `/apis/policy/v1/namespaces/${namespace}/poddisruptionbudgets`
  await api.create(budgets, { metadata: { name: app }, spec: { maxUnavailable, selector: { matchLabels: { app } } } })
  await eventually(`budget ${app} to be counted`, async () => (await api.get(`${budgets}/${app}`)).status.expectedPods)
  return `${budgets}/${app}`
}

export async function cordonedNodes({ selector }: NodePool): Promise<string[]> {
  const nodes = await api.list('/api/v1/nodes', selector)
  return nodes.filter(({ spec }) => spec.unschedulable).map(({ metadata }) => metadata.name)
}

export interface CordonWitness {
  /** The most nodes, and the most zones, that were cordoned at one moment. */
  most: number
  mostZones: number
  /** Each node as it was cordoned. */
  closed: Json[]
  now: Map<string, Json>
}

export async function watchCordons({ selector }: NodePool): Promise<CordonWitness> {
  const seen: CordonWitness = { most: 0, mostZones: 0, closed: [], now: new Map() }
  const onEvent = (_: unknown, node: Json): void => {
    const { name } = node.metadata
    if (!node.spec.unschedulable) return void seen.now.delete(name)
    if (!seen.now.has(name)) seen.closed.push(node)
    seen.now.set(name, node)
    const zones = new Set([...seen.now.values()].map(({ metadata }) => metadata.labels[ZONE]))
    seen.most = Math.max(seen.most, seen.now.size)
    seen.mostZones = Math.max(seen.mostZones, zones.size)
  }
  await watch('/api/v1/nodes', onEvent, selector)
  return seen
}

/** The fewest ready pods that the app has had since this call. */
export async function watchReady(namespace: string, app: string): Promise<{ fewest: number }> {
  const ready = new Set<string>()
  const seen = { fewest: 0 }
  const onEvent = (type: string, pod: Json): void => {
    if (type !== 'DELETED' && isReadyPod(pod)) ready.add(pod.metadata.uid)
    else ready.delete(pod.metadata.uid)
    seen.fewest = Math.min(seen.fewest, ready.size)
  }
  await watch(podsPath(namespace), onEvent, `app=${app}`)
  seen.fewest = ready.size
  return seen
}
