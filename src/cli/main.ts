import { InputError } from '../text/input-error.ts'
import { canDraw, type Streams, writeLines } from '../ui/terminal.ts'
import { ACTION_COMMANDS, type Command } from './catalog.ts'
import { EXIT } from './exit.ts'
import { CONNECTION, LOCATING, YES } from './flags.ts'
import { withConnection } from './hints.ts'
import type { Invocation } from './invocation.ts'
import { parse } from './parse.ts'

const MAX_HELP_WIDTH = 120

const DASHBOARD: Command = {
  name: '',
  usage: '',
  summary: 'Show every batch live',
  groups: [{ title: 'Flags', flags: { ...LOCATING, yes: YES } }, CONNECTION],
  load: () => import('./commands/dashboard.ts'),
}

/** Resolves to the exit code once all output has been written. */
export async function main(argv: string[], streams: Streams): Promise<number> {
  const { stdout, stderr } = streams
  const interrupts = interruptHandling()
  // A reader that has seen enough, as in `| head -1`, is no error, and is no reason to abandon a batch either.
  for (const stream of [stdout, stderr]) {
    stream.on('error', (error: NodeJS.ErrnoException) => {
      if (error.code !== 'EPIPE') process.exit(EXIT.failed)
    })
  }
  let invocation: Invocation | undefined
  try {
    const parsed = await parse(
      argv,
      Math.min(stdout.columns || MAX_HELP_WIDTH, MAX_HELP_WIDTH),
      canDraw(streams) ? DASHBOARD : undefined,
    )
    if ('help' in parsed) {
      stdout.write(`${parsed.help}\n`)
      return EXIT.ok
    }
    invocation = { ...parsed, streams, catchInterrupt: interrupts.catchNext, changed: false }
    writeLines(stderr, parsed.flags.overrideWarnings())
    return await (await parsed.load()).run(invocation)
  } catch (error) {
    return report(error as Error & { hint?: string }, streams, invocation)
  } finally {
    await Promise.all([stdout, stderr].map((stream) => new Promise((resolve) => stream.write('', resolve))))
  }
}

function interruptHandling(): { catchNext(): AbortSignal } {
  let catching: AbortController | undefined
  const onSignal = (): void =>
    catching && !catching.signal.aborted ? catching.abort() : process.exit(EXIT.interrupted)
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, onSignal)
  return {
    catchNext() {
      catching ??= new AbortController()
      return catching.signal
    },
  }
}

function report(error: Error & { hint?: string }, { stderr, env }: Streams, invocation?: Invocation): number {
  const isUsage = error instanceof InputError || error.name === 'UnknownResourceError'
  const isBug = error instanceof TypeError || error instanceof ReferenceError
  const isAction = ACTION_COMMANDS.some(({ name }) => name === invocation?.command)
  const hint = error.hint && invocation ? withConnection(error.hint, invocation.flags) : error.hint
  const advice = [isAction && !invocation?.changed && 'Nothing was changed.', hint].filter(Boolean).join(' ')
  const text = isBug || env.CONCUR_DEBUG ? (error.stack ?? error.message) : error.message
  writeLines(stderr, [...`error: ${text}`.split('\n'), ...(advice ? [advice] : [])])
  if (invocation?.changed) return EXIT.failed
  return isUsage ? EXIT.usage : EXIT.cannotStart
}
