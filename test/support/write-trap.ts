import { json } from 'node:stream/consumers'
import { api } from './api.ts'
import { eventually } from './eventually.ts'
import { serve } from './https-server.ts'
import { createForTest } from './objects.ts'
import type { Json } from './process.ts'

/** Holds each create and delete of a ConfigMap in one namespace until `handle` returns, and then allows it. */
export async function holdConfigMaps(namespace: string, handle: (admission: Json) => unknown): Promise<void> {
  let inEffect = false
  const { clientConfig } = await serve(async (request, response) => {
    const { apiVersion, kind, request: admission }: Json = await json(request)
    inEffect = true
    if (!admission.dryRun) await handle(admission)
    response.setHeader('content-type', 'application/json')
    response.end(JSON.stringify({ apiVersion, kind, response: { uid: admission.uid, allowed: true } }))
  })
  const name = `${namespace}.example.com`
  const webhook = {
    name,
    clientConfig,
    rules: [{ apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'], operations: ['CREATE', 'DELETE'] }],
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
    sideEffects: 'None',
    timeoutSeconds: 30,
    admissionReviewVersions: ['v1'],
  }
  await createForTest('/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations', {
    metadata: { name },
    webhooks: [webhook],
  })
  await eventually('the admission webhook to take effect', async () => {
    await api.create(`/api/v1/namespaces/${namespace}/configmaps?dryRun=All`, { metadata: { name: 'probe' } })
    return inEffect
  })
}
