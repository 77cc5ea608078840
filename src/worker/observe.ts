import type { Kube } from '../kube/client.ts'
import { ApiError, type ApiErrorFields, isTransient } from '../kube/errors.ts'
import { wholeLines } from '../kube/lines.ts'
import { onAbort } from '../kube/waiting.ts'
import { watchCollection } from '../kube/watch.ts'
import type { PodProblem } from '../match/pods.ts'
import type { Verdict } from '../match/rollout.ts'
import type { Identity } from '../records/plan.ts'
import type { LiveObject, StatusCheck } from '../target/context.ts'
import { collectionPath, nameSelector, TargetFailure } from '../target/context.ts'
import { formatDuration } from '../text/duration.ts'
import { parseExact } from '../text/json.ts'
import { PodWatch } from './pod-watch.ts'

export interface Observation {
  since: number
  timeoutMs?: number
  signal: AbortSignal
  /** The object is a workload, and the judge is given its pods too. */
  withPods?: boolean
  onTrouble(error: ApiError | undefined): void
  /** Why a pod holds the workload up. Called with undefined when it no longer does. */
  onPodProblem?(problem: PodProblem | undefined): void
  onPodsForbidden?(): void
}

export const PODS_FORBIDDEN =
  'this batch may not list and watch pods, so it cannot tell why a rollout stalls, fail it early, or wait for pods to stop'

const CLOCK_CHECK_MS = 200
/** An API server that has just started refuses everyone for a moment. */
const WARM_UP_MS = 15_000
/** Every rollout has pods that are starting or stopping, so one is reported only when it has been at it for this long. */
const SLOW_POD_MS = 20_000

/** Watches one object until the judge has a verdict. Time runs out only while the object can be seen. */
export async function observe(
  kube: Kube,
  target: Identity,
  judge: StatusCheck,
  observation: Observation,
): Promise<void> {
  const { signal, timeoutMs } = observation
  const observer = new Observer(kube, target, judge, observation)
  await observer.watch()
  // A watch can lag, or be dead without knowing it, so only a new list may show that time has run out.
  if (!observer.hasEnded) await observer.watch()

  const { verdict, trouble, podWatch } = observer
  if (verdict?.state === 'done') return
  if (verdict?.state === 'failed')
    throw new TargetFailure(verdict.reason ?? 'Failed', verdict.message, { ended: !verdict.inProgress })
  signal.throwIfAborted()
  const last = [trouble?.message ?? verdict?.message, ...(podWatch?.pods === 'forbidden' ? [PODS_FORBIDDEN] : [])]
  throw new TargetFailure('TargetTimeout', `not done after ${formatDuration(timeoutMs ?? 0)}: ${last.join('; ')}`, {
    ended: false,
  })
}

class Observer {
  verdict?: Verdict
  trouble?: ApiError
  readonly podWatch?: PodWatch
  readonly #kube: Kube
  readonly #target: Identity
  readonly #judge: StatusCheck
  readonly #observation: Observation
  #lastOutageAt = Number.NEGATIVE_INFINITY
  #problem?: { message: string; since: number }

  constructor(kube: Kube, target: Identity, judge: StatusCheck, observation: Observation) {
    this.#kube = kube
    this.#target = target
    this.#judge = judge
    this.#observation = observation
    this.podWatch = observation.withPods ? new PodWatch() : undefined
  }

  get hasEnded(): boolean {
    return this.verdict !== undefined && this.verdict.state !== 'progressing'
  }

  /** Lists and then watches, until there is a verdict or time has run out. */
  async watch(): Promise<void> {
    const { signal, onTrouble, onPodsForbidden } = this.#observation
    signal.throwIfAborted()
    const ended = new AbortController()
    const stopListening = onAbort(signal, () => ended.abort())
    const { podWatch } = this
    let object: LiveObject | undefined
    let watchingPods: Promise<void> | undefined
    this.verdict = undefined
    this.trouble = undefined

    const look = (): void => {
      if (ended.signal.aborted) return
      this.verdict = this.#judge(object, podWatch?.pods)
      if (this.hasEnded) ended.abort()
    }
    const clock = setInterval(() => {
      // Pods are judged by the clock, since a large workload's change far more often.
      if (podWatch && this.verdict) look()
      this.#reportPodProblem()
      if (this.#isOutOfTime()) ended.abort()
    }, CLOCK_CHECK_MS)

    try {
      await watchCollection<LiveObject>(this.#kube, {
        path: collectionPath(this.#target),
        fieldSelector: nameSelector(this.#target),
        parse: parseExact,
        signal: ended.signal,
        onObject: (seen) => {
          object = seen
          if (podWatch && !watchingPods) {
            watchingPods = podWatch.run(this.#kube, this.#target, seen, ended.signal, look)
            // Its error is thrown below, once this watch has ended too.
            watchingPods.catch(() => ended.abort())
          }
          look()
        },
        onDelete: (uid, last) => {
          // An object may reach its end state and be deleted in one write.
          if (last && this.#judge(last, podWatch?.pods).state === 'done') object = last
          else if (object?.metadata.uid === uid) object = undefined
          look()
        },
        onSynced: look,
        onTrouble: (error) => {
          this.trouble = error
          onTrouble(error)
        },
      })
    } finally {
      clearInterval(clock)
      stopListening()
      ended.abort()
      onTrouble(undefined)
      await watchingPods
    }
    this.trouble ??= podWatch?.trouble
    if (podWatch?.pods === 'forbidden') onPodsForbidden?.()
  }

  #isOutOfTime(): boolean {
    const { since, timeoutMs } = this.#observation
    const now = Date.now()
    if (isTransient(this.trouble)) this.#lastOutageAt = now
    const podsSeen = !this.podWatch || this.podWatch.pods !== undefined || this.podWatch.trouble !== undefined
    const visible = this.trouble ? now - this.#lastOutageAt > WARM_UP_MS : this.verdict !== undefined && podsSeen
    return Boolean(timeoutMs && visible && now - since >= timeoutMs)
  }

  #reportPodProblem(): void {
    if (!this.podWatch || this.trouble) return
    const problem = this.verdict?.problem
    if (problem?.message !== this.#problem?.message)
      this.#problem = problem && { message: problem.message, since: Date.now() }
    const isSlow = this.#problem !== undefined && Date.now() - this.#problem.since >= SLOW_POD_MS
    this.#observation.onPodProblem?.(problem?.severity !== 'normal' || isSlow ? problem : undefined)
  }
}

/**
 * Replays the server's history of one name, which was just seen to be free. Undefined when that history no longer goes
 * back far enough. Throws a conflict if the object is there after all, because a create has landed late.
 */
export async function existedSince(
  kube: Kube,
  target: Identity,
  resourceVersion: string,
  signal: AbortSignal,
): Promise<boolean | undefined> {
  const query = { watch: true, resourceVersion, fieldSelector: nameSelector(target), timeoutSeconds: 1 }
  let appeared = false
  try {
    const history = await kube.stream({ path: collectionPath(target), query, metadataOnly: true, signal })
    for await (const lines of wholeLines(history)) {
      for (const line of lines) {
        const { type, object } = JSON.parse(line) as { type: string; object: ApiErrorFields }
        if (type === 'ERROR') throw new ApiError(object)
        if (type === 'DELETED') return true
        appeared = true
      }
    }
  } catch (error) {
    if (error instanceof ApiError && error.code === 410) return undefined
    throw error
  }
  if (appeared) throw new ApiError({ code: 409, reason: 'AlreadyExists', message: 'it has just been created' })
  return false
}
