import { type ChildProcess, spawn } from 'node:child_process'
import { once } from 'node:events'
import { stripVTControlCharacters } from 'node:util'
import { root } from './files.ts'

export interface Tally {
  passed: number
  failed: number
}

export interface FileResult extends Tally {
  output: string
  seconds: number
  /** What went wrong, where uvu's own report does not show it. */
  problem?: string
}

export interface FileOptions {
  timeoutMs: number
  /** A command that the file runs under. */
  wrapper?: string[]
  /** The Node to run it on, if not this one. */
  node?: string
  env?: Record<string, string>
  /** Shows the output as it comes. */
  live?: boolean
  /** A name filter may leave the file with no test. */
  mayBeEmpty?: boolean
}

const summary = /Total: +(\d+)\s+Passed: +(\d+)\s+Skipped: +\d+\s+Duration:/
const running = new Set<ChildProcess>()

function signalGroup({ pid }: ChildProcess, signal: NodeJS.Signals): void {
  try {
    if (pid) process.kill(-pid, signal)
  } catch {
    // The group has ended already.
  }
}

/** SIGTERM first, so that the file can clean up. */
function stop(child: ChildProcess): void {
  child.kill('SIGTERM')
  setTimeout(() => signalGroup(child, 'SIGKILL'), 20_000).unref()
}

export function stopTestFiles(): void {
  running.forEach(stop)
}

/** uvu exits 0 when a `before` hook throws and when there is no test, so go by its counts as well. */
function judge(output: string, exitedWell: boolean, mayBeEmpty?: boolean): Tally & { problem?: string } {
  const counts = summary.exec(stripVTControlCharacters(output))
  const [total, passed] = [Number(counts?.[1] ?? 0), Number(counts?.[2] ?? 0)]
  if (total > passed) {
    const problem = exitedWell ? 'some tests never ran: did a hook throw?' : undefined
    return { passed, failed: total - passed, problem }
  }
  if (!exitedWell) return { passed, failed: 1, problem: 'the process failed outside any test' }
  if (total === 0 && !mayBeEmpty) return { passed, failed: 1, problem: 'no test ran to its end' }
  return { passed, failed: 0 }
}

/** Runs one uvu file in a process of its own. */
export async function runTestFile(file: string, options: FileOptions): Promise<FileResult> {
  const { timeoutMs, wrapper = [], env, live } = options
  const [program = '', ...args] = [...wrapper, options.node ?? process.execPath, '--import', 'tsx', file]
  const started = performance.now()
  const child = spawn(program, args, {
    cwd: root,
    env: { ...process.env, ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
    detached: true,
  })
  running.add(child)

  let output = ''
  let timedOut = false
  const timer = setTimeout(() => {
    timedOut = true
    stop(child)
  }, timeoutMs)
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text: string) => {
      output += text
      if (live) process.stdout.write(text)
    })
  }
  // A process that the file left behind would keep its output open.
  child.on('exit', () => signalGroup(child, 'SIGKILL'))
  const [code] = await once(child, 'close')
  clearTimeout(timer)
  running.delete(child)

  const verdict = judge(output, code === 0 && !timedOut, options.mayBeEmpty)
  if (timedOut) verdict.problem = `timed out after ${timeoutMs / 1000} s`
  return { ...verdict, output, seconds: (performance.now() - started) / 1000 }
}
