import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import xterm, { type Terminal as Emulator } from '@xterm/headless'
import { onCleanup } from './cleanup.ts'
import { eventually } from './eventually.ts'
import { tempDir } from './names.ts'
import { mustRun } from './process.ts'

export const KEY = {
  enter: '\r',
  esc: '\x1b',
  tab: '\t',
  up: '\x1b[A',
  down: '\x1b[B',
  pageDown: '\x1b[6~',
  ctrlC: '\x03',
  ctrlD: '\x04',
  ctrlZ: '\x1a',
}

export const pasted = (text: string): string => `\x1b[200~${text}\x1b[201~`

export interface TerminalOptions {
  columns?: number
  rows?: number
  env?: Record<string, string | undefined>
}

export interface Terminal {
  emulator: Emulator
  /** The program's own. */
  pid(): number
  /** Every byte that it has written. */
  readonly raw: string
  /** The rows that are on the screen now. */
  rows(): string[]
  /** The ordinary screen with its scrollback, and wrapped lines joined. */
  scrollback(): string
  type(keys: string): void
  /** Resolves to the screen once it matches. */
  sees(pattern: RegExp, timeoutMs?: number): Promise<string>
  resize(columns: number, rows: number): Promise<void>
  /** As `stty -a` prints them. */
  modes(): Promise<string>
  exited: Promise<number | null>
}

const quoted = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`

export function readScreen(emulator: Emulator): Pick<Terminal, 'rows' | 'sees'> {
  function rows(): string[] {
    const { active } = emulator.buffer
    return Array.from({ length: emulator.rows }, (_, row) =>
      (active.getLine(active.baseY + row)?.translateToString(true, 0, emulator.cols) ?? '').trimEnd(),
    )
  }
  return {
    rows,
    sees(pattern, timeoutMs) {
      const check = (): string => {
        const screen = rows().join('\n')
        if (pattern.test(screen)) return screen
        throw new Error(`it shows\n${screen}`)
      }
      return eventually(`the terminal to show ${pattern}`, check, { timeoutMs, intervalMs: 50 })
    },
  }
}

/** By the emulator's own cells, in which a wide character takes two. */
export function assertBordersInLine({ emulator }: Pick<Terminal, 'emulator'>): void {
  const rows = Array.from({ length: emulator.rows }, (_, row) => emulator.buffer.active.getLine(row))
  const boxed = rows.filter((row) => row?.getCell(0)?.getChars() === '│')
  assert.ok(boxed.length > 3)
  for (const row of boxed) assert.equal(row?.getCell(emulator.cols - 1)?.getChars(), '│', row?.translateToString())
}

/** Runs a program on a real pseudo-terminal, made by util-linux's `script`, with xterm.js as its screen. */
export function openTerminal(command: string[], { columns = 80, rows = 24, env }: TerminalOptions = {}): Terminal {
  const emulator = new xterm.Terminal({ cols: columns || 80, rows: rows || 24, allowProposedApi: true })
  const facts = join(tempDir(), 'terminal')
  const line = `stty cols ${columns} rows ${rows}; echo $$ $(tty) > ${quoted(facts)}; exec ${command.map(quoted).join(' ')}`
  const child = spawn('script', ['-qefc', line, '/dev/null'], {
    env: { ...process.env, SHELL: '/bin/sh', TERM: 'xterm-256color', CI: undefined, NO_COLOR: undefined, ...env },
    stdio: ['pipe', 'pipe', 'inherit'],
  })
  onCleanup(() => child.kill('SIGKILL'))
  let raw = ''
  child.stdin.on('error', () => {})
  child.stdout.setEncoding('utf8').on('data', (text: string) => {
    raw += text
    emulator.write(text)
  })
  const fact = (index: number): string => readFileSync(facts, 'utf8').trim().split(' ')[index] ?? ''

  return {
    emulator,
    pid: () => Number(fact(0)),
    get raw() {
      return raw
    },
    ...readScreen(emulator),
    scrollback() {
      const { normal } = emulator.buffer
      const lines = Array.from({ length: normal.length }, (_, row) => normal.getLine(row))
      return lines
        .map((one) => (one?.isWrapped ? '' : '\n') + one?.translateToString(true))
        .join('')
        .trim()
    },
    type: (keys) => void child.stdin.write(keys),
    async resize(width, height) {
      emulator.resize(width, height)
      await mustRun('stty', ['-F', fact(1), 'cols', String(width), 'rows', String(height)])
    },
    modes: () => mustRun('stty', ['-F', fact(1), '-a']),
    exited: new Promise((resolve, reject) => {
      child.on('error', reject).on('close', (code) => emulator.write('', () => resolve(code)))
    }),
  }
}

export function concurOnTerminal(args: string[], options?: TerminalOptions): Terminal {
  return openTerminal(['kubectl', 'concur', ...args], options)
}
