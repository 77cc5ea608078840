import type { Batch } from '../api/batch.ts'
import { DEFAULT_BATCH_NAMESPACE } from '../api/names.ts'
import { shellWord } from '../text/shell.ts'

/** Makes a command that reaches the same batch in the same cluster. */
export type Commands = (verb: string, batch: Batch, flags?: string[]) => string

export function formatCommand(words: string[]): string {
  return ['kubectl', 'concur', ...words].map(shellWord).join(' ')
}

export function commandsFor(inProcess: boolean, connectionSuffix: string): Commands {
  return (verb, { metadata: { name, namespace } }, flags = []) => {
    const elsewhere = namespace === DEFAULT_BATCH_NAMESPACE ? [] : ['-n', namespace]
    return formatCommand([verb, name, ...flags, ...(inProcess ? ['--in-process'] : elsewhere)]) + connectionSuffix
  }
}
