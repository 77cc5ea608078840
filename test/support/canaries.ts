import { api } from './api.ts'
import { onCleanup } from './cleanup.ts'
import { createCrd } from './crds.ts'
import { uniqueName } from './names.ts'
import { createNamespace } from './objects.ts'
import type { Json } from './process.ts'
import { watch } from './watch.ts'

export interface Canaries {
  resource: string
  namespace: string
  path(name?: string): string
  /** Makes one at version 1, with this status. */
  add(name: string, status: Json): Promise<void>
  report(name: string, status: Json): Promise<void>
  /** Starts a controller with no cap, which takes a moment to notice each new generation, and another to finish it. */
  control(): Promise<{ readonly most: number; readonly now: number }>
}

const STEP_MS = 300

/** A custom workload in a namespace of its own. It has a pod template, and counts its replicas in `status.members`. */
export async function createCanaries(): Promise<Canaries> {
  const group = `${uniqueName('canaries')}.example.com`
  const namespace = await createNamespace('canaries')
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } }
  const scale = { specReplicasPath: '.spec.size', statusReplicasPath: '.status.members' }
  await createCrd({
    group,
    scope: 'Namespaced',
    names: { kind: 'Canary', plural: 'canaries' },
    versions: [{ name: 'v1', served: true, storage: true, schema, subresources: { status: {}, scale } }],
  })
  const path = (name = ''): string => `/apis/${group}/v1/namespaces/${namespace}/canaries${name && `/${name}`}`
  const report = async (name: string, status: Json): Promise<void> => api.patch(`${path(name)}/status`, { status })

  return {
    resource: `canaries.${group}`,
    namespace,
    path,
    report,
    async add(name, status) {
      const spec = { version: 1, size: 1, template: { spec: { containers: [{ name: 'main', image: 'app' }] } } }
      await api.create(path(), { apiVersion: `${group}/v1`, kind: 'Canary', metadata: { name }, spec })
      await report(name, status)
    },
    async control() {
      const inProgress = new Set<string>()
      const timers: NodeJS.Timeout[] = []
      let most = 0
      onCleanup(() => timers.forEach(clearTimeout))
      await watch(path(), (_, { metadata: { name, generation }, spec, status }) => {
        if (status.observedGeneration === generation && status.phase === 'Healthy') inProgress.delete(name)
        else if (!inProgress.has(name)) {
          most = Math.max(most, inProgress.add(name).size)
          const finish = (): unknown => report(name, { phase: 'Healthy', version: spec.version, members: spec.size })
          const begin = async (): Promise<void> => {
            await report(name, { observedGeneration: generation, phase: 'Progressing' })
            timers.push(setTimeout(finish, STEP_MS))
          }
          timers.push(setTimeout(begin, STEP_MS))
        }
      })
      return {
        get most() {
          return most
        },
        get now() {
          return inProgress.size
        },
      }
    },
  }
}
