import type { Key } from 'ink'
import type { TextField } from './view.ts'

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
const PASTE_MARKS: Record<string, string> = { '[200~': 'paste-start', '[201~': 'paste-end' }

/** Turns one of Ink's inputs into key names. Keys that were typed quickly arrive as one input. */
export function parseKeys(input: string, key: Key): string[] {
  const name = PASTE_MARKS[input] ?? NAMED.find(([flag]) => key[flag])?.[1]
  if (name) return [name]
  if (key.tab) return [key.shift ? 'shift-tab' : 'tab']
  if (key.ctrl) return [`ctrl-${input}`]
  if (key.meta) return ['esc', ...input]
  return [...input].map(
    (char) => CONTROLS[char] ?? (char < ' ' ? `ctrl-${String.fromCharCode(char.charCodeAt(0) + 96)}` : char),
  )
}

export function isCharacter(key: string): boolean {
  return [...key].length === 1
}

export function edit(field: TextField, key: string): void {
  if (isCharacter(key)) field.text += key
  if (key === 'backspace') field.text = [...field.text].slice(0, -1).join('')
  if (key === 'ctrl-w') field.text = field.text.replace(/\S*\s*$/, '')
  if (key === 'ctrl-u') field.text = ''
}
