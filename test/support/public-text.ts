import { gunzipSync } from 'node:zlib'
import { api, request } from './api.ts'
import { coordinatorPods } from './coordinator.ts'
import { batchPath } from './plugin.ts'
import type { Json } from './process.ts'

async function readLog({ metadata }: Json): Promise<string> {
  return (await request('GET', `/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}/log`)).text
}

/** What someone who may not read Secrets can learn of a batch in the cluster, by where it is. Records are unpacked. */
export async function readPublicText(batch: string): Promise<Record<string, string>> {
  const selector = `concur.dev/batch=${batch}`
  const configMaps = await api.list('/api/v1/namespaces/concur/configmaps', selector)
  const records = configMaps.flatMap(({ binaryData = {} }) =>
    Object.values<string>(binaryData).map((data) => gunzipSync(Buffer.from(data, 'base64')).toString()),
  )
  const pods = await api.list('/api/v1/namespaces/concur/pods', selector)
  const events = await api.list('/api/v1/namespaces/concur/events')
  return {
    Batch: JSON.stringify(await api.get(batchPath(batch))),
    ConfigMaps: JSON.stringify(configMaps) + records.join('\n'),
    Events: JSON.stringify(events.filter(({ involvedObject }) => involvedObject.name.startsWith(batch))),
    Jobs: JSON.stringify([await api.list('/apis/batch/v1/namespaces/concur/jobs', selector), pods]),
    logs: (await Promise.all([...pods, ...(await coordinatorPods())].map(readLog))).join('\n'),
  }
}
