import { setMaxListeners } from 'node:events'
import { type Batch, isOver, wellFormed } from '../api/batch.ts'
import { type Attempt, taskId } from '../api/names.ts'
import type { Task } from '../api/status.ts'
import { isTransient } from '../kube/errors.ts'
import type { Store } from '../records/store.ts'
import { Stopped } from '../target/context.ts'

/** Watches the Batch, to learn whether this attempt is still wanted, and at what rate it may work. */
export class AttemptWatcher {
  readonly #stop = new AbortController()
  /** Aborts when the worker must stop. */
  readonly stopping = this.#stop.signal
  readonly #closed = new AbortController()
  readonly #attempt: Attempt
  readonly #listeners = new Set<() => void>()
  #batch?: Batch
  #crash?: { error: unknown }

  private constructor(attempt: Attempt) {
    this.#attempt = attempt
    setMaxListeners(0, this.stopping)
  }

  /** Resolves once the Batch has been read. */
  static start(store: Store, attempt: Attempt, signal: AbortSignal): Promise<AttemptWatcher> {
    const watcher = new AttemptWatcher(attempt)
    const { namespace, name, uid } = attempt.batch
    return new Promise((resolve, reject) => {
      const interrupt = (): void => {
        watcher.stop()
        resolve(watcher)
      }
      if (signal.aborted) return interrupt()
      signal.addEventListener('abort', interrupt, { signal: watcher.#closed.signal })
      const fail = (error: unknown): void => {
        watcher.close()
        reject(error)
      }
      store
        .watchBatches({
          namespace,
          name,
          signal: watcher.#closed.signal,
          onBatch: (batch) => batch.metadata.uid === uid && watcher.#update(wellFormed(batch)),
          onDelete: (gone) => gone === uid && watcher.stop(),
          onSynced: () => (watcher.#batch ? resolve(watcher) : interrupt()),
          onTrouble: (error) => error && !watcher.#batch && !isTransient(error) && fail(error),
        })
        .catch(fail)
    })
  }

  get batch(): Batch {
    if (!this.#batch) throw new Stopped()
    return this.#batch
  }

  /** This attempt, as the status has it. */
  get task(): Task | undefined {
    const { task, round, attempt } = this.#attempt
    const work = this.#batch?.status.work
    if (work?.round !== round) return undefined
    return work.tasks.find((one) => taskId(one) === task && one.attempt === attempt)
  }

  /** This worker's share of the batch's rate. A worker starts once it is counted, so the shares never exceed it. */
  get qps(): number {
    const { spec, status } = this.batch
    return spec.qps / Math.max(1, status.work?.tasks.filter(({ state }) => state === 'Working').length ?? 1)
  }

  onChange(listener: () => void): () => void {
    this.#listeners.add(listener)
    return () => this.#listeners.delete(listener)
  }

  /** Resolves when `holds` returns true, or the worker must stop. */
  until(holds: () => boolean): Promise<void> {
    return new Promise((resolve) => {
      const check = (): void => {
        if (!this.stopping.aborted && !holds()) return
        stopListening()
        resolve()
      }
      const stopListening = this.onChange(check)
      check()
    })
  }

  stop(): void {
    this.#stop.abort(new Stopped())
    this.#notify()
  }

  /** Stops the worker, and keeps the first such error until the targets in progress have ended. */
  crash(error: unknown): void {
    this.#crash ??= { error }
    this.stop()
  }

  throwIfCrashed(): void {
    if (this.#crash) throw this.#crash.error
  }

  close(): void {
    this.stop()
    this.#closed.abort()
  }

  #update(batch: Batch): void {
    this.#batch = batch
    const { spec, metadata, status } = batch
    const superseded = !this.task || spec.round !== this.#attempt.round
    const stopped = spec.paused || spec.cancelled || metadata.deletionTimestamp || status.work?.error || isOver(batch)
    if (superseded || stopped) this.stop()
    else this.#notify()
  }

  #notify(): void {
    for (const listener of this.#listeners) listener()
  }
}
