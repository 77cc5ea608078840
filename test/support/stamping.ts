// Other writers of a test's objects: a mutating webhook, and a controller that never rests.
import { json } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { api } from './api.ts'
import { onCleanup } from './cleanup.ts'
import { eventually } from './eventually.ts'
import { serve } from './https-server.ts'
import { uniqueName } from './names.ts'
import { createForTest } from './objects.ts'
import type { Json } from './process.ts'

export interface Verdict {
  /** A JSON patch. */
  patch?: Json[]
  warnings?: string[]
  /** Refuses the write. */
  status?: { code: number; message: string }
  /** Cuts the connection, as a webhook that panics does. */
  crash?: boolean
}

/**
 * Passes each create and update of `resources` (such as `deployments/scale`) in one namespace through `handle`, dry
 * runs too. It gets the AdmissionRequest, with `object`, `oldObject` and `name`.
 */
export async function mutateIn(
  namespace: string,
  resources: string[],
  handle: (request: Json) => Verdict | undefined | Promise<Verdict | undefined>,
): Promise<void> {
  let inEffect = false
  const { clientConfig } = await serve(async (request, response) => {
    const { apiVersion, kind, request: admission }: Json = await json(request)
    inEffect = true
    const isOwn = admission.resource.resource === 'podtemplates'
    const { patch, warnings, status, crash } = (isOwn ? undefined : await handle(admission)) ?? {}
    if (crash) return void request.socket.destroy()
    const edits = patch?.length
      ? { patchType: 'JSONPatch', patch: Buffer.from(JSON.stringify(patch)).toString('base64') }
      : {}
    response.setHeader('content-type', 'application/json')
    response.end(
      JSON.stringify({
        apiVersion,
        kind,
        response: { uid: admission.uid, allowed: !status, status, warnings, ...edits },
      }),
    )
  })
  const name = `${uniqueName('mutate')}.example.com`
  const rules = [
    {
      apiGroups: ['*'],
      apiVersions: ['*'],
      resources: [...resources, 'podtemplates'],
      operations: ['CREATE', 'UPDATE'],
    },
  ]
  const namespaceSelector = { matchLabels: { 'kubernetes.io/metadata.name': namespace } }
  const webhook = { name, clientConfig, namespaceSelector, sideEffects: 'None', admissionReviewVersions: ['v1'] }
  await createForTest('/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations', {
    metadata: { name },
    webhooks: [{ ...webhook, timeoutSeconds: 30, rules: rules.map((rule) => ({ ...rule, scope: 'Namespaced' })) }],
  })
  const probe = { metadata: { name: 'probe' }, template: { spec: { containers: [{ name: 'probe', image: 'probe' }] } } }
  await eventually('the webhook to take effect', async () => {
    await api.create(`/api/v1/namespaces/${namespace}/podtemplates?dryRun=All`, probe)
    return inEffect
  })
}

export const STAMP = 'example.com/written-at'
let stamps = 0

/** For `mutateIn`: gives every write an annotation with a new value. */
export function stamp({ object }: Json): Verdict {
  const value = { ...object.metadata.annotations, [STAMP]: `${new Date().toISOString()}/${stamps++}` }
  return { patch: [{ op: 'add', path: '/metadata/annotations', value }] }
}

/** Writes a counter in the status of each object (or subresource) at these paths, until stopped or cleaned up. */
export function keepBusy(paths: string[], intervalMs = 100): { writes(): number; stop(): Promise<unknown> } {
  let stopped = false
  let writes = 0
  const loops = paths.map(async (path) => {
    while (!stopped) {
      // The object may be deleted, or the server down.
      await api.patch(path, { status: { beats: ++writes } }).catch(() => {})
      await sleep(intervalMs)
    }
  })
  const stop = () => {
    stopped = true
    return Promise.all(loops)
  }
  onCleanup(stop)
  return { writes: () => writes, stop }
}
