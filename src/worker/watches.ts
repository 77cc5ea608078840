import type { Kube } from '../kube/client.ts'
import { ApiError, type ApiErrorFields } from '../kube/errors.ts'
import { wholeLines } from '../kube/lines.ts'
import { watchCollection } from '../kube/watch.ts'
import type { Identity } from '../records/plan.ts'
import {
  collectionPath,
  type LiveObject,
  nameSelector,
  type ObjectQuery,
  type SetWatch,
  Stopped,
} from '../target/context.ts'

/** Implements `TargetContext.watch`. */
export async function watchSet<T>(
  kube: Kube,
  query: ObjectQuery,
  { summarize, until, signal }: SetWatch<T>,
  stopping: AbortSignal,
): Promise<void> {
  const { labelSelector, fieldSelector, metadataOnly } = query
  const done = new AbortController()
  const summaries = new Map<string, T>()
  let synced = false
  let trouble: ApiError | undefined

  function notify(): void {
    if ((synced || trouble) && until(synced ? summaries : undefined, trouble)) done.abort()
  }
  function update(uid: string, summary?: T): void {
    if (summary === undefined) summaries.delete(uid)
    else summaries.set(uid, summary)
    notify()
  }

  await watchCollection<LiveObject>(kube, {
    path: collectionPath(query),
    labelSelector,
    fieldSelector,
    metadataOnly,
    signal: AbortSignal.any([stopping, done.signal, signal ?? stopping]),
    onObject: (object) => update(object.metadata.uid, summarize(object)),
    onDelete: (uid) => update(uid),
    onSynced() {
      synced = true
      notify()
    },
    onTrouble(error) {
      trouble = error
      notify()
    },
  })
  // The watch also ends when the client is closed, which must not pass for success.
  if (!done.signal.aborted && !signal?.aborted) throw new Stopped()
}

/** The events of one name since a resourceVersion, until the server ends the watch after `timeoutSeconds`. */
export async function* replayEvents<T>(
  kube: Kube,
  target: Pick<Identity, 'resource' | 'namespace' | 'name'>,
  query: { resourceVersion: string; timeoutSeconds: number },
  options: { signal: AbortSignal; metadataOnly?: boolean },
): AsyncGenerator<{ type: string; object: T }> {
  const watch = { watch: true, ...query, fieldSelector: nameSelector(target) }
  const stream = await kube.stream({ path: collectionPath(target), query: watch, ...options })
  for await (const lines of wholeLines(stream)) for (const line of lines) yield JSON.parse(line)
}

/** Implements `TargetContext.existedSince`. Throws a conflict if the object is there, because a create landed late. */
export async function existedSince(
  kube: Kube,
  target: Identity,
  resourceVersion: string,
  signal: AbortSignal,
): Promise<boolean | undefined> {
  const query = { resourceVersion, timeoutSeconds: 1 }
  const events = replayEvents<ApiErrorFields>(kube, target, query, { signal, metadataOnly: true })
  let appeared = false
  try {
    for await (const { type, object } of events) {
      if (type === 'ERROR') throw new ApiError(object)
      if (type === 'DELETED') return true
      appeared = true
    }
  } catch (error) {
    if (error instanceof ApiError && error.code === 410) return undefined
    throw error
  }
  if (appeared) throw new ApiError({ code: 409, reason: 'AlreadyExists', message: 'it has just been created' })
  return false
}
