// Runs jq in a thread, so that a filter that never ends can be stopped, and holds up no checkpoint or signal.
import { Worker } from 'node:worker_threads'
import { THREAD_URL, WASM_BYTES } from './assets.ts'
import { MAX_SECONDS } from './limits.ts'
import type { Program } from './program.ts'
import type { ThreadData, ThreadMessage } from './thread.ts'

const wasm = await WebAssembly.compile(WASM_BYTES)

const MAX_START_MS = 60_000
const MAX_IDLE_MS = 10_000
/** The thread's JavaScript holds one object's text at a time. With a large heap, V8 would let many pile up. */
const HEAP_LIMITS = { maxYoungGenerationSizeMb: 2, maxOldGenerationSizeMb: 64 }

export type Reply = ThreadMessage | { kind: 'time' }

/** Undefined if the thread was stopped because of another object. */
type Waiter = { resolve(reply: Reply | undefined): void; reject(error: Error): void }

/** The pages of a batch that runs in one process share a thread, so that they share its memory too. */
const threads = new Map<string, JqThread>()

/** Resolves to "ready" if the program compiles. */
export async function startProgram(program: Program): Promise<Reply> {
  return (await findThread(program).started) ?? startProgram(program)
}

/** Filters one object, given as JSON. Rejects with the signal's reason as soon as that aborts. */
export async function runProgram(program: Program, input: string, signal: AbortSignal): Promise<Reply> {
  signal.throwIfAborted()
  const thread = findThread(program)
  const stop = (): void => thread.stop()
  signal.addEventListener('abort', stop)
  const reply = await thread.run(input).finally(() => signal.removeEventListener('abort', stop))
  return reply ?? runProgram(program, input, signal)
}

function findThread(program: Program): JqThread {
  const key = JSON.stringify(program)
  const thread = threads.get(key) ?? new JqThread(program, () => threads.delete(key))
  threads.set(key, thread)
  return thread
}

/** One jq, from its start until it is stopped. It answers in the order in which it was asked. */
class JqThread {
  readonly started: Promise<Reply | undefined>
  readonly #worker: Worker
  readonly #posted = new Int32Array(new SharedArrayBuffer(4))
  readonly #waiters: Waiter[] = []
  readonly #onStop: () => void
  #state: 'starting' | 'ready' | 'stopped' = 'starting'
  #timer?: NodeJS.Timeout

  constructor(program: Program, onStop: () => void) {
    this.#onStop = onStop
    const workerData: ThreadData = { ...program, wasm, posted: this.#posted }
    this.#worker = new Worker(THREAD_URL, { workerData, resourceLimits: HEAP_LIMITS })
    this.#worker.on('message', (message: ThreadMessage) => this.#answer(message))
    this.#worker.on('error', (error) => {
      for (const { reject } of this.#waiters.splice(0)) reject(error)
      this.stop()
    })
    // While an answer is awaited, the timer keeps the process alive.
    this.#worker.unref()
    this.started = this.#nextReply()
    // A thread that replaces another is started by `run` alone, which gets the same error.
    this.started.catch(() => {})
  }

  run(input: string): Promise<Reply | undefined> {
    this.#worker.postMessage(input)
    Atomics.add(this.#posted, 0, 1)
    Atomics.notify(this.#posted, 0)
    return this.#nextReply()
  }

  stop(reply?: Reply): void {
    if (this.#state === 'stopped') return
    this.#state = 'stopped'
    this.#onStop()
    clearTimeout(this.#timer)
    void this.#worker.terminate()
    for (const { resolve } of this.#waiters.splice(0)) resolve(reply)
  }

  #nextReply(): Promise<Reply | undefined> {
    return new Promise((resolve, reject) => {
      if (this.#waiters.push({ resolve, reject }) === 1) this.#restartTimer()
    })
  }

  #answer(reply: Reply): void {
    if (this.#state === 'stopped') return
    this.#waiters.shift()?.resolve(reply)
    if (reply.kind === 'ready' || reply.kind === 'output') {
      this.#state = 'ready'
      this.#restartTimer()
    } else {
      // If jq did not even start, another thread would do no better for the other objects.
      this.stop(this.#state === 'starting' ? reply : undefined)
    }
  }

  #restartTimer(): void {
    clearTimeout(this.#timer)
    const limit = this.#state === 'starting' ? MAX_START_MS : MAX_SECONDS * 1000
    this.#timer = this.#waiters.length
      ? setTimeout(() => this.#answer({ kind: 'time' }), limit)
      : setTimeout(() => this.stop(), MAX_IDLE_MS).unref()
  }
}
