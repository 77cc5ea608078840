import { type Batch, type BatchRef, wellFormed } from '../api/batch.ts'
import { isTransient } from '../kube/errors.ts'
import type { Store } from '../records/store.ts'

/** A Job's one watch of its Batch, which lasts through all the pages that the Job is handed. */
export class BatchWatch {
  readonly #closed = new AbortController()
  readonly #listeners = new Set<() => void>()
  #batch?: Batch
  #hasEnded = false

  /** Resolves once the Batch has been read, or is known to be gone. `signal` asks the Job to stop. */
  static start(store: Store, { namespace, name, uid }: BatchRef, signal: AbortSignal): Promise<BatchWatch> {
    const watch = new BatchWatch()
    return new Promise((resolve, reject) => {
      const interrupt = (): void => {
        watch.#end()
        resolve(watch)
      }
      if (signal.aborted) return interrupt()
      signal.addEventListener('abort', interrupt, { signal: watch.#closed.signal })
      const fail = (error: unknown): void => {
        watch.close()
        reject(error)
      }
      store
        .watchBatches({
          namespace,
          name,
          signal: watch.#closed.signal,
          onBatch(batch) {
            if (batch.metadata.uid !== uid) return
            watch.#batch = wellFormed(batch)
            watch.#notify()
          },
          onDelete: (gone) => gone === uid && watch.#end(),
          onSynced: () => (watch.#batch ? resolve(watch) : interrupt()),
          onTrouble(error) {
            if (error && !watch.#batch && !isTransient(error)) fail(error)
          },
        })
        .catch(fail)
    })
  }

  /** As last seen. */
  get batch(): Batch | undefined {
    return this.#batch
  }

  /** Whether the Job must stop, whatever the Batch says: it was asked to, or the Batch is gone. */
  get hasEnded(): boolean {
    return this.#hasEnded
  }

  /** The listener is also called when `hasEnded` changes. Returns the function that stops listening. */
  onChange(listener: () => void): () => void {
    this.#listeners.add(listener)
    return () => this.#listeners.delete(listener)
  }

  close(): void {
    this.#closed.abort()
    this.#end()
  }

  #end(): void {
    this.#hasEnded = true
    this.#notify()
  }

  #notify(): void {
    for (const listener of this.#listeners) listener()
  }
}
