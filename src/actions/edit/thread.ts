// The thread in which jq runs. Starting jq takes far longer than filtering an object, so one jq filters them all: its
// standard input blocks until the next object comes, and a read past the end of one object means that it is done.
import { type MessagePort, parentPort, receiveMessageOnPort, workerData } from 'node:worker_threads'
import { MAX_MEMORY_MIB, MAX_OUTPUT_MIB } from './limits.ts'
import type { Program } from './program.ts'

export interface ThreadData extends Program {
  wasm: WebAssembly.Module
  /** How many objects have been posted to the thread, which sleeps on this number. */
  posted: Int32Array
}

export type Output = { kind: 'output'; stdout: string; stderr: string }
/** jq is gone after any of these. It exits only if the filter does not compile. */
export type End = { kind: 'memory' | 'size' | 'crash' } | { kind: 'exit'; stderr: string }
export type ThreadMessage = { kind: 'ready' } | Output | End

/** This file, or its chunk in a bundle. */
export const THREAD_URL = new URL(import.meta.url)

/** jq-wasm's build shortens the names of the module's imports. These are those of the pinned version. */
const IMPORTS = { module: 'a', read: 'h', write: 'd', resizeHeap: 'k' }
const STDOUT = 1

class LimitReached extends Error {
  readonly kind: 'memory' | 'size'

  constructor(kind: 'memory' | 'size') {
    super(kind)
    this.kind = kind
  }
}

async function serve(port: MessagePort, { wasm, filter, args, posted }: ThreadData): Promise<void> {
  const post = (message: ThreadMessage): void => port.postMessage(message)
  const output = Buffer.allocUnsafeSlow(MAX_OUTPUT_MIB * 2 ** 20)
  let memory: WebAssembly.Memory
  let inputBuffer = Buffer.alloc(0)
  let input = inputBuffer
  let taken = 0
  // jq stops at an object's first error, so what it writes to standard error comes after all its output.
  let [stdoutEnd, stderrEnd] = [0, 0]
  const stderr = (): string => output.toString('utf8', stdoutEnd, stderrEnd)

  function nextInput(): Buffer<ArrayBuffer> {
    post(
      taken ? { kind: 'output', stdout: output.toString('utf8', 0, stdoutEnd), stderr: stderr() } : { kind: 'ready' },
    )
    stdoutEnd = stderrEnd = 0
    while (Atomics.load(posted, 0) === taken) Atomics.wait(posted, 0, taken)
    taken++
    const text: string = receiveMessageOnPort(port)?.message
    const size = Buffer.byteLength(text) + 1
    if (size > inputBuffer.length) inputBuffer = Buffer.alloc(2 * size)
    inputBuffer.write('\n', inputBuffer.write(text))
    return inputBuffer.subarray(0, size)
  }

  /** WASI's fd_read and fd_write: `move` fills or drains each buffer of a list, and the total is stored. */
  function transfer(list: number, count: number, total: number, move: (buffer: Uint8Array) => number): number {
    const view = new DataView(memory.buffer)
    let bytes = 0
    for (let at = list; at < list + 8 * count; at += 8) {
      bytes += move(new Uint8Array(memory.buffer, view.getUint32(at, true), view.getUint32(at + 4, true)))
    }
    view.setUint32(total, bytes, true)
    return 0
  }

  function read(_fd: number, list: number, count: number, total: number): number {
    if (!input.length) input = nextInput()
    return transfer(list, count, total, (buffer) => {
      const bytes = input.copy(buffer)
      input = input.subarray(bytes)
      return bytes
    })
  }

  function write(fd: number, list: number, count: number, total: number): number {
    return transfer(list, count, total, (buffer) => {
      if (stderrEnd + buffer.length > output.length) throw new LimitReached('size')
      output.set(buffer, stderrEnd)
      stderrEnd += buffer.length
      if (fd === STDOUT) stdoutEnd = stderrEnd
      return buffer.length
    })
  }

  // The library prints when jq aborts, which would garble a terminal. The abort is reported as a crash.
  console.error = () => {}
  const { loadJq } = await import('jq-wasm')
  const jq = await loadJq({
    instantiateWasm(imports, onSuccess) {
      const own = imports[IMPORTS.module] ?? {}
      const grow = own[IMPORTS.resizeHeap] as (bytes: number) => boolean
      function resizeHeap(bytes: number): boolean {
        if (bytes >>> 0 > MAX_MEMORY_MIB * 2 ** 20) throw new LimitReached('memory')
        // Smaller steps would overshoot the limit. A page takes no memory until it is used.
        return grow(MAX_MEMORY_MIB * 2 ** 20)
      }
      const replaced = { [IMPORTS.read]: read, [IMPORTS.write]: write, [IMPORTS.resizeHeap]: resizeHeap }
      const instance = new WebAssembly.Instance(wasm, { [IMPORTS.module]: { ...own, ...replaced } })
      for (const one of Object.values(instance.exports)) if (one instanceof WebAssembly.Memory) memory = one
      onSuccess(instance, wasm)
    },
  })
  try {
    const variables = Object.entries(args).flatMap((arg) => ['--arg', ...arg])
    jq.raw('', filter, ['--compact-output', '--unbuffered', ...variables])
    post({ kind: 'exit', stderr: stderr() })
  } catch (error) {
    post({ kind: error instanceof LimitReached ? error.kind : 'crash' })
  }
}

if (parentPort) void serve(parentPort, workerData)
