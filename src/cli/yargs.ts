import yargs, { type Arguments, type Argv } from 'yargs'
import type { Command } from './catalog.ts'
import type { Flag, FlagGroup } from './flags.ts'

/** Reads words that `spellOut` has made plain. */
export function readFlags(spelt: string[], specs: Record<string, Flag>): Arguments {
  const parser = newParser(null)
  for (const [name, { value }] of Object.entries(specs))
    parser.option(name, value ? { type: 'string', nargs: 1 } : { type: 'boolean' })
  return parser
    .parserConfiguration({
      'parse-numbers': false,
      'parse-positional-numbers': false,
      'dot-notation': false,
      'camel-case-expansion': false,
      'boolean-negation': false,
      'nargs-eats-options': true,
      'populate--': true,
    })
    .parseSync(spelt)
}

const newParser = (width: number | null): Argv =>
  yargs().scriptName('').help(false).version(false).locale('en').wrap(width)

export function commandHelp({ name, usage, summary, note, example, groups }: Command, width: number): Promise<string> {
  const parser = newParser(width).usage(
    `${summary}.${note ? ` ${note}` : ''}\n\nUsage: kubectl concur ${[name, usage, '[flags]'].filter(Boolean).join(' ')}`,
  )
  const show = ({ title, flags }: FlagGroup): void => {
    for (const [flag, { short, value, choices, describe }] of Object.entries(flags)) {
      const label = value ? `${flag} ${choices?.join('|') ?? value}` : flag
      parser.option(label, { alias: short, describe, group: `${title}:` })
    }
  }
  groups.forEach(show)
  return (example ? parser.epilogue(`Example:\n  kubectl concur ${example}`) : parser).getHelp()
}
