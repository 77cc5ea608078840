import { shellWord } from '../text/shell.ts'
import { CONNECTION } from './flags.ts'
import type { Flags } from './invocation.ts'

const NOT_REPEATED = ['token', 'v']
/** A whole command in quotes, other than those that ask no cluster. */
const QUOTED_COMMAND = /"(kubectl (?![^"]*(?:--help|completion))[^"]+)"/g

/** The flags that chose the cluster and the user, for commands that we suggest. Never a credential. */
export function connectionWords(flags: Flags): string[] {
  return flags.words(Object.keys(CONNECTION.flags).filter((name) => !NOT_REPEATED.includes(name)))
}

/** The same as text to put after a command. A variable stands for a token, so that the change of user is not silent. */
export function connectionSuffix(flags: Flags): string {
  const token = flags.textOrNothing('token') ? ['--token=$TOKEN'] : []
  return [...connectionWords(flags).map(shellWord), ...token].map((word) => ` ${word}`).join('')
}

/** Makes each kubectl command that a hint quotes reach the same cluster, as the same user. */
export function withConnection(hint: string, flags: Flags): string {
  return hint.replace(QUOTED_COMMAND, (_, command: string) => `"${command}${connectionSuffix(flags)}"`)
}
