import { InputError } from '../text/input-error.ts'
import { canAsk } from '../ui/terminal.ts'
import type { Invocation } from './command.ts'
import { EXIT } from './exit.ts'

/** Returns only if the user agrees, by --yes or when asked. */
export async function confirm({ flags, streams }: Invocation, question: string): Promise<void> {
  if (flags.yes) return
  if (!canAsk(streams)) throw new InputError('not confirmed: there is no terminal to ask on', 'Add --yes to go ahead.')
  const { ask } = await import('../ui/ask.ts')
  const answer = await ask(streams, question)
  if (answer === undefined) process.exit(EXIT.interrupted)
  if (!answer) throw new InputError('not confirmed')
}
