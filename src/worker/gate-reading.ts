/** How long a reading of open gates may be relied on, counted from when it was begun. */
export interface Freshness {
  maxAgeMs: number
  /** The next reading is begun early, so that open gates delay nothing. */
  refreshAfterMs: number
}

/** Resolves to whether the gates are open. */
type Read = () => Promise<boolean>

/** The latest reading of some gates. All the targets that ask at one time share it. */
export class GateReading {
  readonly #read: Read
  #pending?: Promise<void>
  #openAt = Number.NEGATIVE_INFINITY
  #timesForgotten = 0
  #isClosed = false

  constructor(read: Read) {
    this.#read = read
  }

  /** Resolves once the gates were found closed, or open by a reading that is fresh enough or was begun after this call. */
  async refresh({ maxAgeMs, refreshAfterMs }: Freshness): Promise<void> {
    const askedAt = Date.now()
    if (!this.#isClosed && askedAt - this.#openAt > refreshAfterMs) this.#pending ??= this.#readAgain()
    while (!this.#isClosed && this.#openAt < askedAt && Date.now() - this.#openAt > maxAgeMs) {
      this.#pending ??= this.#readAgain()
      await this.#pending
    }
  }

  /** Only a reading that is begun after this call will count. */
  forget(): void {
    this.#timesForgotten++
    this.#openAt = Number.NEGATIVE_INFINITY
  }

  async #readAgain(): Promise<void> {
    const [begunAt, timesForgotten] = [Date.now(), this.#timesForgotten]
    this.#isClosed = !(await this.#read())
    if (timesForgotten === this.#timesForgotten) this.#openAt = begunAt
    this.#pending = undefined
  }
}
