import { ANNOTATIONS, type Attempt, jobName, LABELS, labelledBatch } from '../api/names.ts'
import { EVENTS, JOBS, PODS } from '../api/resources.ts'
import type { Problem } from '../api/status.ts'
import type { Job, LaunchWatcher } from '../engine/launcher.ts'
import type { Kube } from '../kube/client.ts'
import type { KubeObject } from '../kube/objects.ts'
import { resourcePath } from '../kube/paths.ts'
import { pause } from '../kube/waiting.ts'
import { watchCollection } from '../kube/watch.ts'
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

export function hasGivenUp({ status }: KubeJob): boolean {
  const endings = ['Complete', 'Failed', 'FailureTarget', 'SuccessCriteriaMet']
  return (status?.conditions ?? []).some((one) => endings.includes(one.type) && one.status === 'True')
}

/** Joins the watches of Jobs and of their pods into one view of each Job, and keeps nothing else of them. */
export class JobWatch {
  readonly #kube: Kube
  readonly #watcher: LaunchWatcher
  readonly #jobs = new Map<string, WatchedJob>()
  /** By `podsKey`, then by pod. */
  readonly #pods = new Map<string, Map<string, PodState>>()
  readonly #warnings = new Map<string, Problem | undefined>()

  constructor(kube: Kube, watcher: LaunchWatcher) {
    this.#kube = kube
    this.#watcher = watcher
  }

  async run(synced: (what: string) => () => void): Promise<void> {
    const { signal, onTrouble } = this.#watcher
    const shared = { labelSelector: LABELS.task, signal, onTrouble }
    const clock = setInterval(() => this.#lookForWarnings(), EVENT_CHECK_MS)
    await Promise.all([
      watchCollection<KubeJob>(this.#kube, {
        ...shared,
        path: resourcePath(JOBS),
        onSynced: synced('jobs'),
        onObject: (job) => this.#setJob(job),
        onDelete: (uid) => this.#deleteJob(uid),
      }),
      watchCollection<Pod>(this.#kube, {
        ...shared,
        path: resourcePath(PODS),
        onSynced: synced('pods'),
        onObject: (pod) => this.#setPod(pod),
        onDelete: (uid, last) => this.#deletePod(uid, last),
      }),
    ]).finally(() => clearInterval(clock))
  }

  #setJob(object: KubeJob): void {
    const { uid, name, annotations = {}, deletionTimestamp } = object.metadata
    const attempt = labelledAttempt(object)
    if (!attempt) return
    const { suspend = false, parallelism, backoffLimit } = object.spec
    const released = Boolean(annotations[ANNOTATIONS.releasedAt])
    // One that someone suspended again may have had a pod, so it does not go back to the queue.
    const waits = !released && (suspend || parallelism === 0)
    this.#jobs.set(uid, {
      uid,
      name,
      ...attempt,
      state: hasGivenUp(object) ? 'lost' : waits ? 'suspended' : 'starting',
      deleting: Boolean(deletionTimestamp),
      subject: annotations[ANNOTATIONS.subject]?.slice(0, 320),
      startedByOther: !released && !waits,
      trouble: released && suspend ? SUSPENDED : undefined,
      wasSuspended: (released && suspend) || Boolean(this.#jobs.get(uid)?.wasSuspended),
      retriesPods: Boolean(backoffLimit),
    })
    this.#publish(uid)
  }

  #deleteJob(uid: string): void {
    const job = this.#jobs.get(uid)
    if (job) this.#pods.delete(podsKey(job.batch.namespace, uid))
    this.#jobs.delete(uid)
    this.#warnings.delete(uid)
    this.#watcher.onGone(uid)
  }

  #setPod(pod: Pod): void {
    const job = jobOf(pod)
    const key = podsKey(pod.metadata.namespace, job)
    // What kept the Job from making a pod has passed.
    if (!this.#pods.has(key)) this.#warnings.delete(job)
    const pods = this.#pods.get(key) ?? new Map<string, PodState>()
    const state = podState(pod)
    // The exit as first seen: deleting the pod afterwards does not make it a disruption.
    const { uid } = pod.metadata
    const { exit, confirming } = pods.get(uid) ?? {}
    if (confirming) return
    if (exit) pods.set(uid, { state: 'ended', exit, lingering: state.lingering })
    else if (mayHideEviction(pod)) {
      pods.set(uid, { state: 'running', confirming: true })
      void this.#confirmSuccess(pod, pods)
    } else pods.set(uid, state)
    this.#pods.set(key, pods)
    this.#publish(job)
  }

  async #confirmSuccess(pod: Pod, pods: Map<string, PodState>): Promise<void> {
    const { namespace, uid } = pod.metadata
    const { signal, onTrouble } = this.#watcher
    while (pods.has(uid) && !signal.aborted) {
      try {
        const [eviction] = await this.#listEvents(namespace, `involvedObject.uid=${uid},reason=Evicted`)
        const status = { ...pod.status, ...(eviction && { reason: eviction.reason, message: eviction.message }) }
        if (pods.has(uid)) pods.set(uid, podState({ ...pod, status }))
        return this.#publish(jobOf(pod))
      } catch (error) {
        onTrouble?.(error as Error)
        await pause(EVENT_CHECK_MS, signal).catch(() => undefined)
      }
    }
  }

  async #listEvents(namespace: string | undefined, fieldSelector: string): Promise<Problem[]> {
    const { items } = await this.#kube.request<{ items: Partial<Problem>[] }>({
      path: resourcePath(EVENTS, { namespace }),
      query: { fieldSelector },
      retries: 0,
    })
    return items.map(({ reason = '', message = '' }) => ({ reason, message }))
  }

  #deletePod(uid: string, last?: Pod): void {
    for (const key of last ? [podsKey(last.metadata.namespace, jobOf(last))] : [...this.#pods.keys()]) {
      const [, job = ''] = key.split('/')
      const pods = this.#pods.get(key)
      if (!pods?.has(uid) || (pods.get(uid)?.exit && this.#jobs.has(job))) continue
      pods.delete(uid)
      if (!pods.size) this.#pods.delete(key)
      this.#publish(job)
    }
  }

  #view({ wasSuspended, retriesPods, ...job }: WatchedJob): Job {
    // A Job that may get another pod when it is resumed must keep its slot, so the pod that it lost does not end it.
    const mayResume = wasSuspended && job.state === 'starting'
    const pods = [...(this.#pods.get(podsKey(job.batch.namespace, job.uid))?.values() ?? [])].filter(
      ({ exit }) => !(mayResume && exit?.disrupted),
    )
    const pod = pods.find(({ state }) => state !== 'ended') ?? pods.find(({ exit }) => !exit?.disrupted) ?? pods[0]
    const warning = this.#warnings.get(job.uid)
    const view = { ...job, ...pod }
    if (retriesPods && job.state === 'starting' && view.exit?.code) view.lingering = true
    return view.state === 'starting' && !view.trouble && warning ? { ...view, trouble: warning, pulling: false } : view
  }

  #publish(uid: string): void {
    const job = this.#jobs.get(uid)
    if (job) this.#watcher.onJob(this.#view(job))
  }

  /** A quota, a missing ServiceAccount or Pod Security shows only in an Event. Asks about Jobs that are slow to start. */
  #lookForWarnings(): void {
    for (const job of this.#jobs.values()) {
      const [pod] = this.#pods.get(podsKey(job.batch.namespace, job.uid)) ?? []
      if (this.#view(job).state !== 'starting' || pod?.[1].trouble) continue
      if (this.#warnings.has(job.uid))
        this.#readWarning(job, pod?.[0] ?? job.uid).catch((error: Error) => this.#watcher.onTrouble?.(error))
      else this.#warnings.set(job.uid, undefined)
    }
  }

  async #readWarning(job: Job, about: string): Promise<void> {
    const events = await this.#listEvents(job.batch.namespace, `involvedObject.uid=${about},reason!=FailedScheduling`)
    if (!this.#jobs.has(job.uid)) return
    // Other warnings, such as about DNS, stop no pod. Once the kubelet is pulling, what failed before has passed.
    const warning = events.some(({ reason }) => reason === 'Pulling')
      ? undefined
      : events.findLast(({ reason }) => reason.startsWith('Failed'))
    this.#warnings.set(job.uid, warning)
    this.#publish(job.uid)
  }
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

function jobOf(pod: Pod): string {
  return pod.metadata.labels?.[JOB_UID_LABEL] ?? ''
}
