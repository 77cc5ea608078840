import yargs, { type Argv, type CommandModule, type Options } from 'yargs'
import type { Command, ParsedLine } from './command.ts'
import { HELP } from './flags.ts'

/** Every word stays the text that was typed. */
const PARSER_CONFIGURATION = {
  'parse-numbers': false,
  'parse-positional-numbers': false,
  'dot-notation': false,
  'camel-case-expansion': false,
  'boolean-negation': false,
  'nargs-eats-options': true,
  'unknown-options-as-args': true,
  'populate--': true,
}

/** Dispatches words whose flags `spellOut` has made plain. */
export async function runCommand<T>(
  commands: Command[],
  spelt: string[],
  run: (command: Command, line: ParsedLine) => Promise<T>,
): Promise<T> {
  let result: Promise<T> | undefined
  // The handler's promise is kept from yargs, which would drop its result and report its error in a form of its own.
  const modules = commands.map((command) =>
    toCommandModule(command, (line) => {
      result = run(command, line)
    }),
  )
  newParser(null).parserConfiguration(PARSER_CONFIGURATION).command(modules).fail(false).parseSync(spelt)
  if (!result) throw new Error('no command was run')
  return result
}

function toCommandModule(command: Command, run: (line: ParsedLine) => void): CommandModule {
  const toStrings = (value: unknown): string[] => [value ?? []].flat().map(String)
  // Unless the options are hidden, yargs lays out their help in every run, in case the handler fails.
  const options = Object.entries({ ...command.flags, help: HELP }).map(([name, { value }]): [string, Options] => [
    name,
    value ? { type: 'string', nargs: 1, hidden: true } : { type: 'boolean', hidden: true },
  ])
  return {
    command: command.name || '$0',
    describe: command.summary,
    builder: Object.fromEntries(options),
    handler: (argv) =>
      run({
        command: command.name,
        words: toStrings(argv._).slice(command.name ? 1 : 0),
        rest: toStrings(argv['--']),
        given: Object.fromEntries(Object.keys(command.flags).map((name) => [name, toStrings(argv[name])])),
      }),
  }
}

export function renderHelp({ name, usage, summary, note, example, groups }: Command, width: number): Promise<string> {
  const synopsis = [name, usage, '[flags]'].filter(Boolean).join(' ')
  const parser = newParser(width).usage(`${summary}.${note ? ` ${note}` : ''}\n\nUsage: kubectl concur ${synopsis}`)
  for (const { title, flags } of groups) {
    for (const [flag, { short, value, choices, describe }] of Object.entries(flags)) {
      // yargs has no placeholder for a flag's value, so the placeholder is shown as part of the name.
      const label = value ? `${flag} ${choices?.join('|') ?? value}` : flag
      parser.option(label, { alias: short, describe, group: `${title}:` })
    }
  }
  return (example ? parser.epilogue(`Example:\n  kubectl concur ${example}`) : parser).getHelp()
}

function newParser(width: number | null): Argv {
  return yargs().scriptName('').help(false).version(false).locale('en').wrap(width)
}
