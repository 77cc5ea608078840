import type { Line } from './line.ts'

export interface Size {
  width: number
  height: number
}

/** A rectangle of lines. With a title it has a border, which takes two rows and four columns. */
export interface Block extends Size {
  lines: Line[]
  title?: Line
  footer?: Line
}

/** Rows of blocks that stand side by side. */
export type Layout = Block[][]

export interface Binding {
  /** Characters, or names such as "enter" and "ctrl-d". */
  keys: string[]
  /** The key's word in the bottom bar. Without it, the key is only in the help. */
  label?: string
  /** How the keys are shown. The default is the first of them. */
  shown?: string
  help: string
  run(key: string): void
}

/** One screen. It holds what the user has chosen or typed, and draws what the client reports. */
export interface View {
  title(): string
  isHelp?: boolean
  /** The text at the right of the header. */
  badge?(): Line
  draw(size: Size): Layout
  bindings(): Binding[]
  /** The field being typed in, if any. It receives the keys that have no binding. */
  field?(): TextField | undefined
  /** The line above the key bar, shown when there is no notice. */
  hint?(): Line | undefined
  close?(): void
}

export interface TextField {
  text: string
}

export function inside({ width, height }: Size): Size {
  return { width: Math.max(0, width - 4), height: Math.max(0, height - 2) }
}

export function plainRows(lines: Line[], width: number, height = lines.length): Block[] {
  return [{ width, height, lines: lines.map((line) => [' ', ...line]) }]
}
