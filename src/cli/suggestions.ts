import { distance } from 'fastest-levenshtein'
import { firstFew } from '../text/count.ts'
import type { FlagSet } from '../text/flags.ts'
import { COMMANDS } from './catalog.ts'
import { findFlag } from './kubectl-flags.ts'

/** A hint for an unknown flag that means something to kubectl, or to another command. */
export function explainFlag(spelling: string, flags: FlagSet): string | undefined {
  if (spelling === '--local')
    return 'In kubectl, --local means "write nothing". To run the batch from this machine, use --in-process.'
  if (['-f', '--filename'].includes(spelling) && flags.selector) {
    const patch = flags['patch-file'] ? ' A patch is read with --patch-file.' : ''
    return `Only create reads objects from files. Name their type, and select with -l, --field-selector or --where.${patch}`
  }
  const owners = COMMANDS.filter((command) => findFlag(command.flags, spelling)).map(({ name }) => name)
  return owners.length ? `It is a flag of ${firstFew(owners, 5)}.` : undefined
}

export function suggestClosest(typed: string, known: string[], prefix = ''): string | undefined {
  const close = known
    .map((name) => ({
      name,
      edits: name.startsWith(typed) && typed.length > 2 ? 1 : distance(typed.slice(0, 100).toLowerCase(), name),
    }))
    .filter(({ name, edits }) => edits < Math.min(typed.length, name.length) && edits <= Math.max(1, name.length / 3))
    .sort((a, b) => a.edits - b.edits)[0]
  return close && `Did you mean ${prefix}${close.name}?`
}
