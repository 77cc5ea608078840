import { api } from './api.ts'
import { onCleanup } from './cleanup.ts'
import { createCrd } from './crds.ts'
import { eventually } from './eventually.ts'
import { tempFile, uniqueName } from './names.ts'
import { createNamespace } from './objects.ts'
import { batchName } from './plugin.ts'
import type { Json } from './process.ts'
import { watch } from './watch.ts'

const SHAPES = {
  /** Like upgrade-manager's RollingUpgrade: a status subresource, and no condition or message. */
  Upgrade: {
    field: 'currentStatus',
    states: { first: 'init', done: 'completed', failed: 'error' },
    subresources: { status: {} },
  },
  /** Like Kanister's ActionSet: no status subresource, and the cause in `status.error.message`. */
  Backup: { field: 'state', states: { first: 'pending', done: 'complete', failed: 'failed' }, subresources: undefined },
}

export interface Start {
  name: string
  uid: string
  at: number
}

export interface Operations {
  resource: string
  namespace: string
  path(name?: string, namespace?: string): string
  /** The controller ends one after `spec.seconds`, failing it with `spec.error`. With no `seconds`, it runs until `end`. */
  manifest(metadata: string | Json, spec?: Json): Json
  /** A confirmed `create` that waits for these manifests, and prints the Batch. */
  createArgs(manifests: Json[], flags?: string[], batch?: string): string[]
  /** Every object that was ever created, in order. */
  starts: Start[]
  /** The most that existed, and had not ended, at one moment. */
  readonly most: number
  /** Resolves to the names of those in progress, once there are this many. */
  running(count: number): Promise<string[]>
  end(name: string, error?: string): Promise<void>
}

function unlessReplaced(error: Json): void {
  if (![404, 409, 422].includes(error.status)) throw error
}

/** A CRD whose objects are long operations, in a namespace of its own, with a controller that has no cap. */
export async function createOperations(kind: keyof typeof SHAPES): Promise<Operations> {
  const { field, states, subresources } = SHAPES[kind]
  const group = `${uniqueName('operations')}.example.com`
  const plural = `${kind.toLowerCase()}s`
  const open = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true }
  const schema = { openAPIV3Schema: { type: 'object', properties: { spec: open, status: open } } }
  const home = await createNamespace(plural)
  await createCrd({
    group,
    scope: 'Namespaced',
    names: { kind, plural },
    versions: [{ name: 'v1alpha1', served: true, storage: true, schema, subresources }],
  })

  const path = (name?: string, namespace = home): string =>
    `/apis/${group}/v1alpha1/namespaces/${namespace}/${plural}${name ? `/${name}` : ''}`
  const starts: Start[] = []
  const inProgress = new Map<string, string>()
  const announced = new Map<string, Promise<void>>()
  const timers: NodeJS.Timeout[] = []
  let most = 0

  async function report({ name, namespace, uid }: Json, status: Json): Promise<void> {
    const target = path(name, namespace) + (subresources ? '/status' : '')
    await api.patch(target, { metadata: { uid }, status }).catch(unlessReplaced)
  }

  async function conclude(metadata: Json, error?: string): Promise<void> {
    // If the controller saw the object only after this, it would report "running" over the end.
    await eventually('the controller to see the object', () => announced.has(metadata.uid))
    await announced.get(metadata.uid)
    await report(metadata, error ? { [field]: states.failed, error: { message: error } } : { [field]: states.done })
  }

  function begin({ metadata, spec = {} }: Json): void {
    starts.push({ name: metadata.name, uid: metadata.uid, at: Date.now() })
    announced.set(
      metadata.uid,
      report(metadata, { [field]: states.first }).then(() => report(metadata, { [field]: 'running' })),
    )
    if (spec.seconds !== undefined) timers.push(setTimeout(() => conclude(metadata, spec.error), spec.seconds * 1000))
  }

  /** The garbage collector learns of a new type only every 30 s, and these objects have no dependents. */
  async function letGo({ name, namespace, uid, finalizers }: Json): Promise<void> {
    const metadata = { uid, finalizers: finalizers.filter((one: string) => one !== 'foregroundDeletion') }
    await api.patch(path(name, namespace), { metadata }).catch(unlessReplaced)
  }

  onCleanup(() => timers.forEach(clearTimeout))
  await watch(`/apis/${group}/v1alpha1/${plural}`, (type, object) => {
    const { uid, name } = object.metadata
    if (type === 'ADDED') begin(object)
    if (type === 'MODIFIED' && object.metadata.finalizers?.includes('foregroundDeletion')) void letGo(object.metadata)
    if (type === 'DELETED' || [states.done, states.failed].includes(object.status?.[field])) inProgress.delete(uid)
    else inProgress.set(uid, name)
    most = Math.max(most, inProgress.size)
  })

  return {
    resource: `${plural}.${group}`,
    namespace: home,
    path,
    starts,
    get most() {
      return most
    },
    manifest: (metadata, spec = {}) => ({
      apiVersion: `${group}/v1alpha1`,
      kind,
      metadata: typeof metadata === 'string' ? { name: metadata } : metadata,
      spec,
    }),
    createArgs: (manifests, flags = [], batch = batchName('create')) => [
      ...['create', '-f', manifestFile(manifests), '-n', home, '--name', batch, '--yes', '-o', 'json'],
      ...['--for', `jsonpath={.status.${field}}=${states.done}`],
      ...['--fail-on', `jsonpath={.status.${field}}=${states.failed}`],
      ...flags,
    ],
    running: (count) =>
      eventually(`${count} ${plural} in progress`, () => inProgress.size === count && [...inProgress.values()].sort()),
    end: async (name, error) => conclude((await api.get(path(name))).metadata, error),
  }
}

export function manifestFile(items: Json[]): string {
  return tempFile('manifests.json', JSON.stringify({ apiVersion: 'v1', kind: 'List', items }))
}
