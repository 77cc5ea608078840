import { ApiError, isTransient } from './errors.ts'
import { LatencyTrend } from './latency-trend.ts'
import { TokenBucket } from './token-bucket.ts'
import { backoffMs, cappedRetryAfter, onAbort } from './waiting.ts'

export interface Clock {
  now(): number
  /** Returns the function that cancels the call. */
  after(ms: number, call: () => void): () => void
}

export interface PacerOptions {
  concurrency: number
  /** 0 for no ceiling. */
  qps: number
  adaptToLatency: boolean
  clock?: Clock
}

export interface RunOptions {
  /** Goes before the requests that are not urgent. */
  urgent?: boolean
  /** Whether an error shows that the server is under strain. By default, any transient one does. */
  isStrain?(error: unknown): boolean
}

const systemClock: Clock = {
  now: () => performance.now(),
  after(ms, call) {
    const timer = setTimeout(call, ms)
    return () => clearTimeout(timer)
  },
}

const MIN_SHARE = 1 / 32
const RECOVERY_STEP_MS = 500
const SETBACKS_BEFORE_PROBING = 3
const MAX_TIMER_MS = 60_000

/** Lets requests out at a rate and within a window, and narrows both while the server shows strain. */
export class Pacer {
  readonly #concurrency: number
  readonly #clock: Clock
  readonly #bucket = new TokenBucket()
  readonly #urgent = new Set<() => void>()
  readonly #waiting = new Set<() => void>()
  #latency?: LatencyTrend
  #qps: number
  #window: number
  /** The part of `qps` in use. */
  #share = 1
  #inFlight = 0
  /** Rises with each setback, so that requests which were already out do not count the same one again. */
  #epoch = 0
  #setbacksInARow = 0
  #heldUntil = -Infinity
  #adjustedAt = -Infinity
  #cancelTimer?: () => void

  constructor({ concurrency, qps, adaptToLatency, clock = systemClock }: PacerOptions) {
    this.#concurrency = concurrency
    this.#window = concurrency
    this.#clock = clock
    this.#qps = qps
    this.#applyRate()
    this.setAdaptToLatency(adaptToLatency)
  }

  get throttled(): boolean {
    return this.#window < this.#concurrency || this.#share < 1 || this.#clock.now() < this.#heldUntil
  }

  async run<T>(
    send: () => Promise<T>,
    signal?: AbortSignal,
    { urgent, isStrain = isTransient }: RunOptions = {},
  ): Promise<T> {
    await this.#turn(urgent ? this.#urgent : this.#waiting, signal)
    const epoch = this.#epoch
    const started = this.#clock.now()
    try {
      const result = await send()
      this.#answered(started)
      return result
    } catch (error) {
      if (isStrain(error)) this.#strained(epoch, (error as ApiError).retryAfterMs)
      else if (error instanceof ApiError && error.code > 0) this.#answered(started)
      throw error
    } finally {
      this.#inFlight--
      this.#admit()
    }
  }

  setQps(qps: number): void {
    this.#qps = qps
    this.#applyRate()
    this.#admit()
  }

  setAdaptToLatency(adapt: boolean): void {
    this.#latency = adapt ? (this.#latency ?? new LatencyTrend()) : undefined
  }

  /** Counts a request that cannot wait its turn. */
  spend(): void {
    this.#bucket.borrow(this.#clock.now())
  }

  #turn(queue: Set<() => void>, signal?: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted()
      const start = (): void => {
        stopListening()
        resolve()
      }
      const stopListening = onAbort(signal, () => {
        queue.delete(start)
        reject(signal?.reason)
        // Not at once: that could admit a waiter whose listener for the same signal has yet to run.
        queueMicrotask(() => this.#admit())
      })
      queue.add(start)
      this.#admit()
    })
  }

  #admit(): void {
    this.#cancelTimer?.()
    this.#cancelTimer = undefined
    while (true) {
      const queue = this.#urgent.size ? this.#urgent : this.#waiting
      const [start] = queue
      if (!start || this.#inFlight >= this.#window) return
      const now = this.#clock.now()
      const waitMs = Math.max(this.#heldUntil - now, this.#bucket.msUntilToken(now))
      if (waitMs > 0) {
        this.#cancelTimer = this.#clock.after(Math.min(Math.ceil(waitMs), MAX_TIMER_MS), () => this.#admit())
        return
      }
      this.#bucket.take(now)
      this.#inFlight++
      queue.delete(start)
      start()
    }
  }

  #answered(started: number): void {
    const now = this.#clock.now()
    this.#setbacksInARow = 0
    if (this.#latency?.add(now - started, now) && this.#latency.slow) {
      if (this.#window === 1) this.#latency.getUsedToIt()
      this.#adjust(Math.ceil(this.#window / 2), this.#share)
    }
    // Only a request sent since the last change says anything about it.
    if (started < this.#adjustedAt || now - this.#adjustedAt < RECOVERY_STEP_MS || this.#latency?.slow) return
    if (this.throttled) this.#adjust(Math.ceil(this.#window * 1.25), this.#share * 1.5)
  }

  #strained(epoch: number, retryAfterMs?: number): void {
    let holdMs = cappedRetryAfter(retryAfterMs)
    if (epoch === this.#epoch) {
      this.#epoch++
      const probing = ++this.#setbacksInARow >= SETBACKS_BEFORE_PROBING
      if (probing) holdMs = backoffMs(this.#setbacksInARow - SETBACKS_BEFORE_PROBING + 1, retryAfterMs)
      this.#adjust(probing ? 1 : Math.floor(this.#window / 2), this.#share / 2)
    }
    this.#heldUntil = Math.max(this.#heldUntil, this.#clock.now() + holdMs)
  }

  #adjust(window: number, share: number): void {
    this.#window = Math.max(1, Math.min(this.#concurrency, window))
    this.#share = Math.max(MIN_SHARE, Math.min(1, share))
    this.#adjustedAt = this.#clock.now()
    this.#applyRate()
  }

  #applyRate(): void {
    // Recovery is driven by answers, so strain alone never takes the rate below one a second.
    this.#bucket.setRate(Math.max(this.#qps * this.#share, Math.min(this.#qps, 1)), this.#clock.now())
  }
}
