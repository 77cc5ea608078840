import { ANNOTATIONS, type Attempt, jobName, LABELS, labelledBatch } from '../api/names.ts'
import { EVENTS, JOBS, PODS } from '../api/resources.ts'
import type { Problem } from '../api/status.ts'
import type { Job, LaunchWatcher } from '../engine/launcher.ts'
import type { Kube } from '../kube/client.ts'
import type { KubeObject } from '../kube/objects.ts'
import { resourcePath } from '../kube/paths.ts'
import { pause } from '../kube/waiting.ts'
import { watchNamespaces } from '../kube/watch.ts'
import { JOB_UID_LABEL, mayHideEviction, type Pod, type PodState, podState } from './pod-state.ts'

export interface KubeJob extends KubeObject {
  spec: { suspend?: boolean; parallelism?: number; backoffLimit?: number }
  status?: { conditions?: { type: string; status: string }[] }
}

interface WatchedJob extends Job {
  /** Someone suspended it after its release. That deletes its pod, and resuming it makes another. */
  wasSuspended: boolean
  /** A webhook has raised its backoffLimit. */
  retriesPods: boolean
}

const EVENT_CHECK_MS = 3000
const SUSPENDED = {
  reason: 'JobSuspended',
  message: 'a controller or webhook keeps the Job suspended after its release',
}
const FINAL_CONDITIONS = ['Complete', 'Failed', 'FailureTarget', 'SuccessCriteriaMet']

/** Whether the Job controller will create no more pods for it. */
export function hasFinalCondition({ status }: KubeJob): boolean {
  return (status?.conditions ?? []).some((one) => FINAL_CONDITIONS.includes(one.type) && one.status === 'True')
}

/** Joins the watches of Jobs and of their pods into the engine's view of each Job, and keeps nothing else of them. */
export async function watchJobs(
  kube: Kube,
  namespaces: string[] | undefined,
  watcher: LaunchWatcher,
  awaitSync: () => () => void,
): Promise<void> {
  const { signal, onTrouble } = watcher
  const jobs = new Map<string, WatchedJob>()
  /** By `podsKey`, then by the pod's UID. */
  const podsByJob = new Map<string, Map<string, PodState>>()
  /** By the Job's UID, for Jobs that were still starting at the last check. */
  const warnings = new Map<string, Problem | undefined>()

  function setJob(object: KubeJob): void {
    const { uid, name, annotations = {}, deletionTimestamp } = object.metadata
    const attempt = labelledAttempt(object)
    if (!attempt) return
    const { suspend = false, parallelism, backoffLimit } = object.spec
    const released = Boolean(annotations[ANNOTATIONS.releasedAt])
    // A Job that someone suspended after its release may have had a pod, so it does not go back to the queue.
    const queued = !released && (suspend || parallelism === 0)
    jobs.set(uid, {
      uid,
      name,
      ...attempt,
      state: hasFinalCondition(object) ? 'lost' : queued ? 'suspended' : 'starting',
      deleting: Boolean(deletionTimestamp),
      subject: annotations[ANNOTATIONS.subject]?.slice(0, 320),
      startedByOther: !released && !queued,
      startProblem: released && suspend ? SUSPENDED : undefined,
      wasSuspended: (released && suspend) || Boolean(jobs.get(uid)?.wasSuspended),
      retriesPods: Boolean(backoffLimit),
    })
    publish(uid)
  }

  function deleteJob(uid: string): void {
    const job = jobs.get(uid)
    if (job) podsByJob.delete(podsKey(job.batch.namespace, uid))
    jobs.delete(uid)
    warnings.delete(uid)
    watcher.onGone(uid)
  }

  function setPod(pod: Pod): void {
    const { namespace, uid } = pod.metadata
    const key = podsKey(namespace, jobUid(pod))
    // The Job has its first pod, so a warning about creating one no longer applies.
    if (!podsByJob.has(key)) warnings.delete(jobUid(pod))
    const pods = podsByJob.get(key) ?? new Map<string, PodState>()
    const state = podState(pod)
    const { exit, confirming } = pods.get(uid) ?? {}
    if (confirming) return
    // The exit stays as it was first seen: deleting the pod afterwards does not make it a disruption.
    if (exit) pods.set(uid, { state: 'ended', exit, outlivesContainer: state.outlivesContainer })
    else if (mayHideEviction(pod)) {
      pods.set(uid, { state: 'running', confirming: true })
      void confirmSuccess(pod, pods)
    } else pods.set(uid, state)
    podsByJob.set(key, pods)
    publish(jobUid(pod))
  }

  async function confirmSuccess(pod: Pod, pods: Map<string, PodState>): Promise<void> {
    const { namespace, uid } = pod.metadata
    while (pods.has(uid) && !signal.aborted) {
      try {
        const [eviction] = await listEvents(kube, namespace, `involvedObject.uid=${uid},reason=Evicted`)
        if (pods.has(uid)) pods.set(uid, podState({ ...pod, status: { ...pod.status, ...eviction } }))
        return publish(jobUid(pod))
      } catch (error) {
        onTrouble?.(error as Error)
        await pause(EVENT_CHECK_MS, signal).catch(() => undefined)
      }
    }
  }

  function deletePod(uid: string, last?: Pod): void {
    for (const key of last ? [podsKey(last.metadata.namespace, jobUid(last))] : [...podsByJob.keys()]) {
      const [, job = ''] = key.split('/')
      const pods = podsByJob.get(key)
      // A pod's exit is remembered for as long as its Job exists.
      if (!pods?.has(uid) || (pods.get(uid)?.exit && jobs.has(job))) continue
      pods.delete(uid)
      if (!pods.size) podsByJob.delete(key)
      publish(job)
    }
  }

  function withPods({ wasSuspended, retriesPods, ...job }: WatchedJob): Job {
    // A Job that may get another pod when it is resumed must keep its slot, so the pod that it lost does not end it.
    const mayResume = wasSuspended && job.state === 'starting'
    const all = podsByJob.get(podsKey(job.batch.namespace, job.uid))?.values() ?? []
    const pods = [...all].filter(({ exit }) => !(mayResume && exit?.disrupted))
    const pod = pods.find(({ state }) => state !== 'ended') ?? pods.find(({ exit }) => !exit?.disrupted) ?? pods[0]
    const view = { ...job, ...pod }
    if (retriesPods && job.state === 'starting' && view.exit?.code) view.outlivesContainer = true
    const warning = view.state === 'starting' && !view.startProblem && warnings.get(job.uid)
    return warning ? { ...view, startProblem: warning, pulling: false } : view
  }

  function publish(uid: string): void {
    const job = jobs.get(uid)
    if (job) watcher.onJob(withPods(job))
  }

  /** A quota, a missing ServiceAccount or Pod Security shows only in an Event, so those of a slow Job are read. */
  async function checkEvents(job: WatchedJob): Promise<void> {
    const [[podUid, pod] = []] = podsByJob.get(podsKey(job.batch.namespace, job.uid)) ?? []
    if (withPods(job).state !== 'starting' || pod?.startProblem) return
    if (!warnings.has(job.uid)) return void warnings.set(job.uid, undefined)
    const selector = `involvedObject.uid=${podUid ?? job.uid},reason!=FailedScheduling`
    const events = await listEvents(kube, job.batch.namespace, selector)
    if (!jobs.has(job.uid)) return
    // Only Failed* Events stop a pod, unlike those about DNS. Once the kubelet is pulling, they no longer apply.
    const isPulling = events.some(({ reason }) => reason === 'Pulling')
    warnings.set(job.uid, isPulling ? undefined : events.findLast(({ reason }) => reason.startsWith('Failed')))
    publish(job.uid)
  }

  const timer = setInterval(() => {
    for (const job of jobs.values()) checkEvents(job).catch((error: Error) => onTrouble?.(error))
  }, EVENT_CHECK_MS)
  const options = { labelSelector: LABELS.task, signal, onTrouble }
  await Promise.all([
    watchNamespaces(kube, JOBS, namespaces, {
      ...options,
      onSynced: awaitSync(),
      onObject: setJob,
      onDelete: deleteJob,
    }),
    watchNamespaces(kube, PODS, namespaces, {
      ...options,
      onSynced: awaitSync(),
      onObject: setPod,
      onDelete: deletePod,
    }),
  ]).finally(() => clearInterval(timer))
}

async function listEvents(kube: Kube, namespace: string | undefined, fieldSelector: string): Promise<Problem[]> {
  const path = resourcePath(EVENTS, { namespace })
  const { items } = await kube.request<{ items: Partial<Problem>[] }>({ path, query: { fieldSelector }, retries: 0 })
  return items.map(({ reason = '', message = '' }) => ({ reason, message }))
}

/** Undefined for a Job that only carries concur's labels, such as a copy: the name of a real one is a hash of them. */
function labelledAttempt({ metadata }: KubeJob): Attempt | undefined {
  const { [LABELS.task]: task = '', [LABELS.round]: round = '', [LABELS.attempt]: number = '' } = metadata.labels ?? {}
  const batch = labelledBatch(metadata)
  if (!batch || ![round, number].every((text) => /^\d{1,15}$/.test(text))) return undefined
  const attempt = { batch, task, round: Number(round), attempt: Number(number) }
  return metadata.name === jobName(attempt) ? attempt : undefined
}

/** A pod in another namespace can carry any label, and may be seen before the Job that it names. */
function podsKey(namespace: string | undefined, job: string): string {
  return `${namespace}/${job}`
}

function jobUid(pod: Pod): string {
  return pod.metadata.labels?.[JOB_UID_LABEL] ?? ''
}
