import type { Pacer } from '../kube/pacer.ts'
import type { AttemptWatcher } from './attempt-watcher.ts'
import type { CheckpointWriter } from './checkpoint-writer.ts'

/** Decides when the checkpoint is saved: on a timer, and early when every target in progress is waiting for it. */
export class CheckpointFlusher {
  readonly #watcher: AttemptWatcher
  readonly #checkpoint: CheckpointWriter
  readonly #pacer: Pacer
  readonly #intervalMs: number
  readonly #waiting: ((saved: Promise<void>) => void)[] = []
  #timer?: NodeJS.Timeout
  #inProgress = 0

  constructor(watcher: AttemptWatcher, checkpoint: CheckpointWriter, pacer: Pacer, intervalSeconds = 1) {
    this.#intervalMs = intervalSeconds * 1000
    this.#watcher = watcher
    this.#checkpoint = checkpoint
    this.#pacer = pacer
    this.#schedule()
  }

  /** Counts a target as in progress while `work` runs. */
  async track<T>(work: () => Promise<T>): Promise<T> {
    this.#inProgress++
    try {
      return await work()
    } finally {
      this.#inProgress--
      // Wait a tick, so that the next target has started and is counted.
      if (this.#waiting.length) setImmediate(() => this.#saveIfIdle())
    }
  }

  /** Resolves when what has been noted so far is stored, along with what other targets note meanwhile. */
  saved(): Promise<void> {
    return new Promise((resolve) => {
      this.#waiting.push(resolve)
      this.#saveIfIdle()
    })
  }

  saveNow(): void {
    const saved = this.#checkpoint.save()
    saved.catch((error: unknown) => this.#watcher.crash(error))
    for (const resolve of this.#waiting.splice(0)) resolve(saved)
    this.#schedule()
  }

  close(): void {
    clearTimeout(this.#timer)
  }

  #saveIfIdle(): void {
    if (this.#waiting.length && this.#waiting.length >= this.#inProgress) this.saveNow()
  }

  #schedule(): void {
    clearTimeout(this.#timer)
    this.#checkpoint.note({ throttled: this.#pacer.throttled || undefined })
    // Checkpoints count against the rate, so a slow worker writes fewer.
    const { qps } = this.#watcher
    const delayMs = qps ? Math.min(3000, Math.max(this.#intervalMs, 20_000 / qps)) : 1000
    this.#timer = setTimeout(() => this.saveNow(), delayMs)
  }
}
