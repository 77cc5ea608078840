import { PODS } from '../api/resources.ts'
import type { Kube } from '../kube/client.ts'
import { type ApiError, isForbidden } from '../kube/errors.ts'
import { resourcePath } from '../kube/paths.ts'
import { watchCollection } from '../kube/watch.ts'
import { type PodSummary, podSelector, summarizePod } from '../match/pods.ts'
import type { Identity } from '../records/plan.ts'
import type { LiveObject, Pods } from '../target/context.ts'

/** Follows one workload's pods. The right to read them is optional, so a refusal is an answer too. */
export class PodWatch {
  trouble?: ApiError
  readonly #summaries = new Map<string, PodSummary>()
  #state: 'listing' | 'listed' | 'forbidden' = 'listing'
  #wasAllowed = false

  get pods(): Pods {
    if (this.#state === 'listed') return [...this.#summaries.values()]
    return this.#state === 'forbidden' ? 'forbidden' : undefined
  }

  /** Lists the pods afresh, and follows them until the signal aborts. */
  async run(
    kube: Kube,
    target: Identity,
    workload: LiveObject,
    signal: AbortSignal,
    onSettled: () => void,
  ): Promise<void> {
    if (this.#state === 'forbidden') return
    const { kind } = target.resource
    const refused = new AbortController()
    this.#state = 'listing'
    this.#summaries.clear()
    this.trouble = undefined
    await watchCollection<LiveObject>(kube, {
      path: resourcePath(PODS, { namespace: target.namespace }),
      labelSelector: podSelector(kind, workload),
      signal: AbortSignal.any([signal, refused.signal]),
      onObject: (pod) => {
        const summary = summarizePod(kind, workload, pod)
        if (summary) this.#summaries.set(pod.metadata.uid, summary)
        else this.#summaries.delete(pod.metadata.uid)
      },
      onDelete: (uid) => this.#summaries.delete(uid),
      onSynced: () => {
        this.#state = 'listed'
        this.#wasAllowed = true
        onSettled()
      },
      onTrouble: (error) => {
        // An API server that has just started refuses everyone for a moment, which must not hide pods that were seen.
        const isRefused = isForbidden(error) && !this.#wasAllowed
        this.trouble = isRefused ? undefined : error
        if (!isRefused) return
        this.#state = 'forbidden'
        refused.abort()
        onSettled()
      },
    })
  }
}
