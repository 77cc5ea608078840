import type { Streams } from '../terminal.ts'
import type { Size } from './view.ts'

/** The alternate screen, no cursor, no wrapping, and pastes marked as such. */
const ENTER = '\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?2004h'
const LEAVE = '\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?1049l'
// biome-ignore lint/suspicious/noControlCharactersInRegex: it matches our own colour codes
const COLOUR = /\x1b\[(38;5;\d+|39)m/g

/** Falls back to 80x24, because a pseudo-terminal that nobody has sized reports 0x0. */
export function terminalSize({ columns, rows }: NodeJS.WriteStream): Size {
  return { width: columns || 80, height: rows || 24 }
}

export function inTerminalColours(text: string, env: NodeJS.ProcessEnv): string {
  return env.NO_COLOR ? text.replace(COLOUR, '') : text
}

/**
 * Puts frames on the alternate screen, and writes only the rows that changed. Ink's own writer clears the
 * terminal, scrollback and all, whenever a frame is as tall as it.
 */
export class Screen {
  readonly #streams: Streams
  #shown: string[] = []
  #frame = ''
  #open = false

  constructor(streams: Streams) {
    this.#streams = streams
  }

  open(): void {
    this.#open = true
    this.#streams.stdin.setRawMode(true)
    this.#streams.stdout.write(ENTER)
    this.forget()
    this.show(this.#frame)
  }

  close(): void {
    if (!this.#open) return
    this.#open = false
    this.#streams.stdout.write(LEAVE)
    if (!this.#streams.stdin.destroyed) this.#streams.stdin.setRawMode(false)
  }

  /** Makes `show` write the next frame whole. */
  forget(): void {
    this.#shown = []
  }

  show(frame: string): void {
    this.#frame = frame
    if (!this.#open) return
    const { stdout, env } = this.#streams
    const lines = inTerminalColours(frame, env).split('\n')
    const rows = Array.from({ length: terminalSize(stdout).height }, (_, row) => lines[row] ?? '')
    const changes = rows.map((text, row) => (text === this.#shown[row] ? '' : `\x1b[${row + 1};1H\x1b[2K${text}`))
    this.#shown = rows
    if (changes.some(Boolean)) stdout.write(`\x1b[?2026h${changes.join('')}\x1b[?2026l`)
  }
}
