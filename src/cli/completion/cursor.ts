import type { Flag, FlagSet, GivenFlags } from '../../text/flags.ts'
import type { Command } from '../command.ts'
import { CONNECTION_FLAGS } from '../flags.ts'
import { findFlag, LONG_FLAG } from '../kubectl-flags.ts'

/** Where the cursor is in a command line that may be far from valid. */
export interface Cursor {
  command?: Command
  flags: FlagSet
  /** The words after the command. */
  words: string[]
  given: GivenFlags
  /** The flag whose value is being typed. */
  flag?: [name: string, flag: Flag]
  partial: string
}

/** The last of `typed` is the word under the cursor. Undefined past `--`, or after an unknown command or flag. */
export function findCursor(typed: string[], commands: Command[]): Cursor | undefined {
  const at: Cursor = { flags: CONNECTION_FLAGS, words: [], given: {}, partial: typed.at(-1) ?? '' }
  for (const word of typed.slice(0, -1)) {
    if (at.flag) {
      at.given[at.flag[0]] = [word]
      at.flag = undefined
    } else if (word === '--') {
      return undefined
    } else if (word.startsWith('-')) {
      const { found, value } = splitFlag(word, at.flags)
      if (!found) continue
      const [name, flag] = found
      if (!flag.value) at.given[name] = [String(value !== 'false')]
      else if (value !== undefined) at.given[name] = [value]
      else if (!flag.bareValue) at.flag = found
    } else if (at.command) {
      at.words.push(word)
    } else if (word !== 'help') {
      at.command = commands.find(({ name }) => name === word)
      if (!at.command) return undefined
      at.flags = at.command.flags
    }
  }
  if (at.flag || !/^-[^=]+=/.test(at.partial)) return at
  const { found, value = '' } = splitFlag(at.partial, at.flags)
  return found && { ...at, flag: found, partial: value }
}

function splitFlag(word: string, flags: FlagSet): { found: Cursor['flag']; value?: string } {
  const [, long, value] = LONG_FLAG.exec(word) ?? []
  if (long !== undefined) return { found: findFlag(flags, `--${long}`), value }
  return { found: findFlag(flags, word.slice(0, 2)), value: word[2] && word.slice(2).replace(/^=/, '') }
}
