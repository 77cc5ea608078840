// A witness of the rollouts that a change of image starts in one namespace.
import { api } from './api.ts'
import { eventually } from './eventually.ts'
import type { Json } from './process.ts'
import { watch } from './watch.ts'

const GROUPS = {
  deployments: '/apis/apps/v1',
  statefulsets: '/apis/apps/v1',
  daemonsets: '/apis/apps/v1',
  cronjobs: '/apis/batch/v1',
  pods: '/api/v1',
}
type Plural = keyof typeof GROUPS

export interface RolloutWitness {
  /** The images of each object, by `plural/name`, as stored now. */
  images(): Promise<Record<string, string[]>>
  /** How many objects are rolling out, as stored now. */
  inProgress(): Promise<number>
  /** The most that were in progress at one moment, since the last call. */
  most(): Promise<number>
}

export function collectionPath(namespace: string, plural: Plural): string {
  return `${GROUPS[plural]}/namespaces/${namespace}/${plural}`
}

export function listImages({ spec }: Json): string[] {
  const { initContainers = [], containers } = (spec.jobTemplate?.spec ?? spec).template?.spec ?? spec
  return [...initContainers, ...containers].map(({ image }) => image)
}

function hasRolledOut(plural: Plural, { metadata, spec, status }: Json): boolean {
  if (plural === 'cronjobs') return true
  const counts =
    plural === 'daemonsets'
      ? [status.desiredNumberScheduled, status.updatedNumberScheduled, status.numberAvailable]
      : [spec.replicas, status.replicas, status.updatedReplicas, status.readyReplicas]
  return status.observedGeneration === metadata.generation && counts.every((count) => (count ?? 0) === counts[0])
}

/** Watches the objects with this label. A bare pod has one container, which restarts once for each change of its spec. */
export async function watchRollouts(namespace: string, selector: string): Promise<RolloutWitness> {
  const plurals = Object.keys(GROUPS) as Plural[]
  const events: { key: string; revision: number; busy: boolean }[] = []
  const podImages = new Map<string, string[]>()
  let since = 0

  function isBusy(plural: Plural, object: Json): boolean {
    if (plural !== 'pods') return !hasRolledOut(plural, object)
    const history = podImages.get(object.metadata.name) ?? []
    const [container] = object.status.containerStatuses ?? []
    return !container?.ready || container.restartCount < history.length - 1
  }

  for (const plural of plurals) {
    const record = (_: string, object: Json): void => {
      const { name, resourceVersion } = object.metadata
      if (plural === 'pods') {
        const [history, [image = '']] = [podImages.get(name) ?? [], listImages(object)]
        podImages.set(name, history.at(-1) === image ? history : [...history, image])
      }
      events.push({ key: `${plural}/${name}`, revision: Number(resourceVersion), busy: isBusy(plural, object) })
    }
    await watch(collectionPath(namespace, plural), record, selector)
  }

  /** The stored objects, once the watches have seen them. */
  async function catchUp(): Promise<{ key: string; object: Json; busy: boolean }[]> {
    const lists = plurals.map(async (plural) => {
      const objects = await api.list(collectionPath(namespace, plural), selector)
      return objects.map(async (object) => {
        const key = `${plural}/${object.metadata.name}`
        const revision = Number(object.metadata.resourceVersion)
        const seen = () => events.find((event) => event.key === key && event.revision === revision)
        return { key, object, busy: (await eventually(`the watch to see ${key}`, seen)).busy }
      })
    })
    return Promise.all((await Promise.all(lists)).flat())
  }

  return {
    images: async () => Object.fromEntries((await catchUp()).map(({ key, object }) => [key, listImages(object)])),
    inProgress: async () => (await catchUp()).filter(({ busy }) => busy).length,
    async most() {
      await catchUp()
      // Events of different types arrive in no order, but all share etcd's revisions.
      const ordered = events.toSorted((a, b) => a.revision - b.revision)
      const busy = new Set<string>()
      let most = 0
      for (const event of ordered) {
        if (event.busy) busy.add(event.key)
        else busy.delete(event.key)
        if (event.revision > since) most = Math.max(most, busy.size)
      }
      since = ordered.at(-1)?.revision ?? 0
      return most
    },
  }
}
