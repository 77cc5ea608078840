import type { Batch } from '../../api/batch.ts'

export interface Speed {
  /** Recent targets per second. */
  rate?: number
  leftMs?: number
}

const WINDOW_MS = 15_000
/** Slow work is measured over at least this many samples, even if they span more than the window. */
const MIN_SAMPLES = 8

/** Works out rate and time left from a batch's counts as they come. */
export class Speedometer {
  #samples: { at: number; done: number }[] = []

  read({ status }: Batch, now: number): Speed {
    if (status.phase !== 'Running' || !status.targets) {
      this.#samples = []
      return {}
    }
    const { total, pending } = status.targets
    const done = total - pending
    const last = this.#samples.at(-1)
    if (last && done < last.done) this.#samples = []
    if (done !== last?.done) this.#samples.push({ at: now, done })
    while (this.#samples.length > MIN_SAMPLES && now - (this.#samples[1]?.at ?? now) > WINDOW_MS) this.#samples.shift()

    const [first] = this.#samples
    if (!first || done === first.done || now - first.at < 500) return {}
    const rate = ((done - first.done) * 1000) / (now - first.at)
    return { rate, leftMs: (pending / rate) * 1000 }
  }
}
