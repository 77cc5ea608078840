import { setMaxListeners } from 'node:events'
import { type Batch, isOver, wellFormed } from '../api/batch.ts'
import { type Attempt, taskId } from '../api/names.ts'
import type { Task } from '../api/status.ts'
import { isTransient } from '../kube/errors.ts'
import type { Store } from '../records/store.ts'
import { Stopped } from '../target/context.ts'

/** The Batch as a worker sees it: whether this attempt is still wanted, and at what pace. */
export class AttemptWatcher {
  /** Aborts when the worker must stop altogether. */
  readonly leave: AbortSignal
  readonly #leave = new AbortController()
  readonly #closed = new AbortController()
  readonly #attempt: Attempt
  readonly #listeners = new Set<() => void>()
  #batch?: Batch

  private constructor(attempt: Attempt) {
    this.#attempt = attempt
    this.leave = this.#leave.signal
    setMaxListeners(0, this.leave)
  }

  /** Resolves once the Batch has been read. */
  static follow(store: Store, attempt: Attempt, signal: AbortSignal): Promise<AttemptWatcher> {
    const orders = new AttemptWatcher(attempt)
    const { namespace, name, uid } = attempt.batch
    return new Promise((resolve, reject) => {
      const interrupt = (): void => {
        orders.stop()
        resolve(orders)
      }
      if (signal.aborted) return interrupt()
      signal.addEventListener('abort', interrupt, { signal: orders.#closed.signal })
      const fail = (error: unknown): void => {
        orders.close()
        reject(error)
      }
      store
        .watchBatches({
          namespace,
          name,
          signal: orders.#closed.signal,
          onBatch: (batch) => batch.metadata.uid === uid && orders.#update(wellFormed(batch)),
          onDelete: (gone) => gone === uid && orders.stop(),
          onSynced: () => (orders.#batch ? resolve(orders) : interrupt()),
          onTrouble: (error) => error && !orders.#batch && !isTransient(error) && fail(error),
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

  /** This worker's part of the batch's rate. A new worker waits to be counted, so the parts never add up to more. */
  get qps(): number {
    const { spec, status } = this.batch
    return spec.qps / Math.max(1, status.work?.tasks.filter(({ state }) => state === 'Working').length ?? 1)
  }

  onChange(listener: () => void): () => void {
    this.#listeners.add(listener)
    return () => this.#listeners.delete(listener)
  }

  /** Resolves when the test holds, or the worker must leave. */
  until(holds: () => boolean): Promise<void> {
    return new Promise((resolve) => {
      const check = (): void => {
        if (!this.leave.aborted && !holds()) return
        stopListening()
        resolve()
      }
      const stopListening = this.onChange(check)
      check()
    })
  }

  stop(): void {
    this.#leave.abort(new Stopped())
    this.#notify()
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
