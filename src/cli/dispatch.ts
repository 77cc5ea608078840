import { InputError } from '../text/input-error.ts'
import { quoted } from '../text/safe.ts'
import { COMMANDS, SECTIONS } from './catalog.ts'
import type { Command, ParsedLine } from './command.ts'
import { CONNECTION_FLAGS, HELP, IGNORED_FLAGS } from './flags.ts'
import { findFlag, spellOut } from './kubectl-flags.ts'
import { explainFlag, suggestClosest, suggestCommand } from './suggestions.ts'

const TAGLINE =
  'Do one thing to very many Kubernetes objects, at a pace the cluster can bear, and know that it is done.'

export interface DispatchOptions<T> {
  helpWidth: number
  /** What runs when no command is named. Without it, the help is shown. */
  defaultCommand?: Command
  showHelp(text: string): T
  run(command: Command, line: ParsedLine): Promise<T>
}

/** Runs the command that `argv` names, or shows the help that it asks for. */
export async function dispatch<T>(argv: string[], options: DispatchOptions<T>): Promise<T> {
  const at = findCommandIndex(argv)
  const name = argv[at]
  const words = argv.filter((_, index) => index !== at)
  if (name === 'help') return dispatch([...words, '--help'], { ...options, defaultCommand: undefined })
  const command = name === undefined ? options.defaultCommand : findCommand(name)
  const flags = { ...(command?.flags ?? { ...CONNECTION_FLAGS, ...IGNORED_FLAGS }), help: HELP }
  const spelt = spellOut(words, flags, (spelling, undashed) => {
    const hint = explainFlag(spelling, flags) ?? suggestClosest(undashed, Object.keys(flags), '--')
    if (!name) throw new InputError(`unknown flag ${spelling}`, hint ?? 'See "kubectl concur --help".')
    throw new InputError(`unknown flag ${spelling} for ${name}`, hint ?? `See "kubectl concur ${name} --help".`)
  })
  const asksForHelp = spelt.find((word) => word === '--' || word === '--help=true') === '--help=true'
  if (!command || (!name && asksForHelp)) return options.showHelp(renderOverview())

  // The overview does without yargs, which is slow to load.
  const { renderHelp, runCommand } = await import('./yargs.ts')
  if (asksForHelp) return options.showHelp(await renderHelp(command, options.helpWidth))
  return runCommand(name ? COMMANDS : [command], name ? [name, ...spelt] : spelt, options.run)
}

/** kubectl passes a plugin its global flags as they were typed, so some may come before the command. */
function findCommandIndex(argv: string[]): number {
  for (let at = 0, word = argv[0]; word !== undefined && word !== '--'; word = argv[++at]) {
    if (!word.startsWith('-')) return at
    if (COMMANDS.some(({ flags }) => findFlag(flags, word)?.[1].value)) at++
  }
  return -1
}

function findCommand(name: string): Command {
  const command = COMMANDS.find((one) => one.name === name)
  if (command) return command
  throw new InputError(`unknown command ${quoted(name)}`, suggestCommand(name) ?? 'See "kubectl concur --help".')
}

function renderOverview(): string {
  const width = Math.max(...COMMANDS.map(({ name }) => name.length))
  const section = ([title, commands]: [string, Command[]]): string =>
    [`${title}:`, ...commands.map(({ name, summary }) => `  ${name.padEnd(width)}  ${summary}`)].join('\n')
  return [
    TAGLINE,
    'Usage: kubectl concur COMMAND [flags]',
    ...Object.entries(SECTIONS).map(section),
    '"kubectl concur COMMAND --help" shows its flags. On a terminal, "kubectl concur" alone opens the dashboard.',
  ].join('\n\n')
}
