import { createInterface } from 'node:readline'
import { Readable } from 'node:stream'
import type { Batch } from '../../api/batch.ts'
import { ANNOTATIONS, LABELS } from '../../api/names.ts'
import { CONTAINER } from '../../api/pod.ts'
import { PODS } from '../../api/resources.ts'
import { type Pod, podState } from '../../coordinator/pod-state.ts'
import type { Kube } from '../../kube/client.ts'
import { ApiError } from '../../kube/errors.ts'
import { listAll } from '../../kube/list.ts'
import { resourcePath } from '../../kube/paths.ts'
import { watchCollection } from '../../kube/watch.ts'

export interface LogOptions {
  /** Only this task's Jobs, such as "page-3". */
  task?: string
  tailLines?: number
  signal: AbortSignal
  /** `label` is the target of a `run` Job, and the task of any other. */
  onLine(label: string, line: string): void
}

const podSelector = ({ metadata }: Batch, task?: string): string =>
  `${LABELS.batchUid}=${metadata.uid}${task ? `,${LABELS.task}=${task}` : ''}`

function hasLog(pod: Pod): boolean {
  const { state, exit } = podState(pod)
  return state === 'running' || (exit !== undefined && exit.code >= 0)
}

function listPods(kube: Kube, batch: Batch, task?: string): Promise<Pod[]> {
  return listAll<Pod>(kube, {
    paths: [resourcePath(PODS, { namespace: batch.metadata.namespace })],
    labelSelector: podSelector(batch, task),
  })
}

/** The logs of the batch's Jobs that are still there, one after another in the plan's order. Resolves to their number. */
export async function readLogs(kube: Kube, batch: Batch, options: LogOptions): Promise<number> {
  const order = ({ metadata }: Pod): string =>
    [LABELS.task, LABELS.round, LABELS.attempt].map((key) => metadata.labels?.[key]).join(' ')
  const pods = (await listPods(kube, batch, options.task))
    .filter(hasLog)
    .sort((a, b) => order(a).localeCompare(order(b), 'en', { numeric: true }))
  for (const pod of pods) await streamLog(kube, pod, options, false)
  return pods.length
}

/** Streams the log of each Job as it starts, until `until` settles and the streams have ended. */
export async function followLogs(
  kube: Kube,
  batch: Batch,
  options: LogOptions,
  until: Promise<unknown>,
): Promise<void> {
  const streams = new Map<string, Promise<void>>()
  const stop = new AbortController()
  const startStream = (pod: Pod): void => {
    if (hasLog(pod) && !streams.has(pod.metadata.uid))
      streams.set(pod.metadata.uid, streamLog(kube, pod, options, true))
  }
  const watch = watchCollection<Pod>(kube, {
    path: resourcePath(PODS, { namespace: batch.metadata.namespace }),
    labelSelector: podSelector(batch, options.task),
    signal: AbortSignal.any([options.signal, stop.signal]),
    onObject: startStream,
    onDelete() {},
  })
  await Promise.race([until, watch]).finally(() => stop.abort())
  // The batch may end before the watch has reported its last pod.
  if (!options.signal.aborted) for (const pod of await listPods(kube, batch, options.task)) startStream(pod)
  await Promise.all(streams.values())
}

async function streamLog(
  kube: Kube,
  { metadata }: Pod,
  { tailLines, signal, onLine }: LogOptions,
  follow: boolean,
): Promise<void> {
  const label = metadata.annotations?.[ANNOTATIONS.subject] ?? metadata.labels?.[LABELS.task] ?? metadata.name
  const path = resourcePath(PODS, { namespace: metadata.namespace, name: metadata.name, subresource: 'log' })
  try {
    const stream = await kube.stream({ path, query: { container: CONTAINER, follow, tailLines }, signal })
    const lines = createInterface({ input: Readable.from(stream), crlfDelay: Number.POSITIVE_INFINITY })
    for await (const line of lines) onLine(label, line)
  } catch (error) {
    if (signal.aborted) return
    if (!(error instanceof ApiError)) throw error
    onLine(label, `(the log cannot be read: ${error.message})`)
  }
}
