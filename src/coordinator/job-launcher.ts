import { userContainer } from '../actions/policy.ts'
import type { Batch } from '../api/batch.ts'
import { ANNOTATIONS, type Attempt, GRANT_PREFIX, jobName, LABELS, labelledBatch, pageNumber } from '../api/names.ts'
import { MERGE_PATCH, unlessGone } from '../api/requests.ts'
import { CLUSTER_ROLES, JOBS, PODS, ROLES } from '../api/resources.ts'
import type { Settings } from '../api/settings.ts'
import type { Launcher, LaunchWatcher } from '../engine/launcher.ts'
import type { Kube, Request } from '../kube/client.ts'
import { isConflict, isForbidden } from '../kube/errors.ts'
import type { KubeObject } from '../kube/objects.ts'
import { type Resource, resourcePath } from '../kube/paths.ts'
import { watchCollection } from '../kube/watch.ts'
import { readPage } from '../records/page.ts'
import { readHeader } from '../records/plan.ts'
import type { Store } from '../records/store.ts'
import { withInputCheck } from './input-check.ts'
import { jobManifest, type Payload, workerPayload } from './job-manifest.ts'
import { hasGivenUp, JobWatch, type KubeJob } from './job-watch.ts'
import { JOB_UID_LABEL, type Pod, podState } from './pod-state.ts'
import { runPayload } from './run-payload.ts'

/** The engine tries again by itself, from a fresh snapshot. */
export const ONE_TRY = { retries: 0, timeoutMs: 35_000 }

export function jobLauncher(kube: Kube, store: Store, settings: () => Settings): Launcher {
  const request = <T>(details: Request): Promise<T> => kube.request<T>({ ...ONE_TRY, ...details })
  const jobPath = (attempt: Attempt, name = jobName(attempt)): string =>
    resourcePath(JOBS, { namespace: attempt.batch.namespace, name })

  async function payloadOf(batch: Batch, attempt: Attempt): Promise<Payload> {
    const run = userContainer(batch.spec)
    const page = pageNumber(attempt.task)
    if (!run || page === undefined) return workerPayload(batch, attempt, settings())
    const header = await readHeader(store, batch.metadata, batch.status.work?.plan?.digest ?? '')
    const targets = await readPage(store, batch.metadata, header, page)
    return withInputCheck(runPayload(batch, run, targets), batch, header, settings())
  }

  async function remove(path: string, uid: string, propagationPolicy: string): Promise<void> {
    await unlessGone(
      request({ method: 'DELETE', path, metadataOnly: true, body: { preconditions: { uid }, propagationPolicy } }),
    )
  }

  return {
    async watch(watcher) {
      const unsynced = new Set<string>()
      const synced = (what: string): (() => void) => {
        unsynced.add(what)
        return () => unsynced.delete(what) && !unsynced.size && watcher.onSynced?.()
      }
      await Promise.all([
        new JobWatch(kube, watcher).run(synced),
        ...[CLUSTER_ROLES, ROLES].map((type) => watchGrants(kube, type, { ...watcher, onSynced: synced(type.plural) })),
      ])
    },

    async create(batch, attempt) {
      const body = jobManifest(batch, attempt, settings(), await payloadOf(batch, attempt))
      try {
        await request({
          method: 'POST',
          path: resourcePath(JOBS, { namespace: attempt.batch.namespace }),
          metadataOnly: true,
          body,
        })
      } catch (error) {
        // At its quota, the server answers 403 even for a name that exists.
        const exists =
          isConflict(error) ||
          (isForbidden(error) && (await unlessGone(request({ path: jobPath(attempt), metadataOnly: true }))))
        if (!exists) throw error
      }
    },

    async release(job) {
      const metadata = { uid: job.uid, annotations: { [ANNOTATIONS.releasedAt]: new Date().toISOString() } }
      const body = { metadata, spec: { suspend: false, parallelism: 1 } }
      await request({
        method: 'PATCH',
        path: jobPath(job, job.name),
        contentType: MERGE_PATCH,
        metadataOnly: true,
        body,
      })
    },

    // In the foreground, the Job stays to be seen for as long as its pod may be at work.
    remove: (job) =>
      remove(
        jobPath(job, job.name),
        job.uid,
        job.state === 'starting' || job.state === 'running' ? 'Foreground' : 'Background',
      ),

    async isOver(slot) {
      const job = await unlessGone(request<KubeJob>({ path: jobPath(slot) }))
      if (job?.metadata.uid === slot.job && !hasGivenUp(job)) return false
      const { items } = await request<{ items: Pod[] }>({
        path: resourcePath(PODS, { namespace: slot.batch.namespace }),
        query: { labelSelector: `${JOB_UID_LABEL}=${slot.job}` },
      })
      // While the Job exists, an ended pod is left for the watch to show, which brings its exit code too.
      return job?.metadata.uid === slot.job ? !items.length : items.every((pod) => podState(pod).state === 'ended')
    },

    revoke: ({ namespace, name, uid }) =>
      remove(resourcePath(namespace ? ROLES : CLUSTER_ROLES, { namespace, name }), uid, 'Background'),
  }
}

function watchGrants(
  kube: Kube,
  type: Resource,
  { signal, onSynced, onTrouble, onGrant, onGone }: LaunchWatcher,
): Promise<void> {
  return watchCollection<KubeObject>(kube, {
    path: resourcePath(type),
    labelSelector: LABELS.batchUid,
    metadataOnly: true,
    signal,
    onSynced,
    onTrouble,
    onObject({ metadata }) {
      const { uid, name, namespace, creationTimestamp = '', deletionTimestamp } = metadata
      const batch = labelledBatch(metadata)
      if (!batch || name !== GRANT_PREFIX + batch.uid || deletionTimestamp) return onGone(uid)
      onGrant({ uid, name, namespace, batch, createdAt: Date.parse(creationTimestamp) })
    },
    onDelete: (uid) => onGone(uid),
  })
}
