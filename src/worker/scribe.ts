import type { Journal } from './journal.ts'

/** Decides when the journal is saved: on a timer, and early when every target under way is waiting for it. */
export class CheckpointFlusher {
  readonly #journal: Journal
  readonly #onError: (error: unknown) => void
  readonly #interval: () => number
  #timer?: NodeJS.Timeout
  #underWay = 0
  #waiting: ((saved: Promise<void>) => void)[] = []

  constructor(journal: Journal, interval: () => number, onError: (error: unknown) => void) {
    this.#journal = journal
    this.#interval = interval
    this.#onError = onError
    this.#schedule()
  }

  async track<T>(work: () => Promise<T>): Promise<T> {
    this.#underWay++
    try {
      return await work()
    } finally {
      this.#underWay--
      // By then the next target, if there is one, is under way.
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
    const saved = this.#journal.save()
    saved.catch(this.#onError)
    for (const resolve of this.#waiting.splice(0)) resolve(saved)
    this.#schedule()
  }

  close(): void {
    clearTimeout(this.#timer)
  }

  #saveIfIdle(): void {
    if (this.#waiting.length && this.#waiting.length >= this.#underWay) this.saveNow()
  }

  #schedule(): void {
    clearTimeout(this.#timer)
    this.#timer = setTimeout(() => this.saveNow(), this.#interval())
  }
}
