import type { Key } from 'ink'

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

/** A text that is being typed. It receives the keys that have no binding. */
export interface TextField {
  text: string
  onChange(text: string): void
}

const NAMED: [keyof Key, string][] = [
  ['upArrow', 'up'],
  ['downArrow', 'down'],
  ['leftArrow', 'left'],
  ['rightArrow', 'right'],
  ['pageUp', 'pageup'],
  ['pageDown', 'pagedown'],
  ['home', 'home'],
  ['end', 'end'],
  ['return', 'enter'],
  ['escape', 'esc'],
  ['backspace', 'backspace'],
  ['delete', 'backspace'],
]
const CONTROLS: Record<string, string> = { '\r': 'enter', '\n': 'enter', '\t': 'tab', '\x7f': 'backspace' }

/** Turns one of Ink's inputs into key names. Keys that were typed quickly arrive as one input. */
export function parseKeys(input: string, key: Key): string[] {
  const name = NAMED.find(([flag]) => key[flag])?.[1]
  if (name) return [name]
  if (key.tab) return [key.shift ? 'shift-tab' : 'tab']
  if (key.ctrl) return [`ctrl-${input}`]
  if (key.meta) return ['esc', ...input]
  return [...input].map(
    (char) => CONTROLS[char] ?? (char < ' ' ? `ctrl-${String.fromCharCode(char.charCodeAt(0) + 96)}` : char),
  )
}

export function editText(text: string, key: string): string {
  if (key === 'backspace') return [...text].slice(0, -1).join('')
  if (key === 'ctrl-w') return text.replace(/\S*\s*$/, '')
  if (key === 'ctrl-u') return ''
  return [...key].length === 1 ? text + key : text
}

/** The keys that move a cursor or scroll a text. `page` gives the rows of a screen. */
export function movementKeys(move: (by: number) => void, page: () => number): Binding[] {
  const pair = (back: string[], on: string[], shown: string, help: string, step: () => number): Binding => ({
    keys: [...back, ...on],
    shown,
    help,
    run: (key) => move(back.includes(key) ? -step() : step()),
  })
  return [
    pair(['k', 'up'], ['j', 'down'], 'j k ↓ ↑', 'Move down or up', () => 1),
    pair(['pageup', 'ctrl-b'], ['pagedown', 'ctrl-f'], 'pgdn pgup', 'Move by a screen', page),
    pair(['g', 'home'], ['G', 'end'], 'g G', 'Go to the first or the last', () => Number.MAX_SAFE_INTEGER),
  ]
}
