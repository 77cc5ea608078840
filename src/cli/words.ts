import { distance } from 'fastest-levenshtein'
import { firstFew } from '../text/count.ts'
import { InputError } from '../text/input-error.ts'
import { quoted } from '../text/safe.ts'
import { COMMANDS, flagsOf } from './catalog.ts'
import type { Flag } from './flags.ts'

const TRUTHS: Record<string, boolean> = { true: true, t: true, '1': true, false: false, f: false, '0': false }

/** For a flag that means something to kubectl, or to another command. */
function explainFlag(word: string, flags: Record<string, Flag>): string | undefined {
  if (word === '--local')
    return 'In kubectl, --local means "write nothing". To run the batch from this machine, use --in-process.'
  if (['-f', '--filename'].includes(word) && flags.selector) {
    const patch = flags['patch-file'] ? ' A patch is read with --patch-file.' : ''
    return `Only create reads objects from files. Name their type, and select with -l, --field-selector or --where.${patch}`
  }
  const owners = COMMANDS.filter((command) =>
    Object.entries(flagsOf(command)).some(
      ([name, { short }]) => word === `--${name}` || (short && word === `-${short}`),
    ),
  ).map(({ name }) => name)
  return owners.length ? `It is a flag of ${firstFew(owners, 5)}.` : undefined
}

export function suggestion(typed: string, known: string[], prefix = ''): string | undefined {
  const close = known
    .map((name) => ({
      name,
      edits: name.startsWith(typed) && typed.length > 2 ? 1 : distance(typed.slice(0, 100).toLowerCase(), name),
    }))
    .filter(({ name, edits }) => edits < Math.min(typed.length, name.length) && edits <= Math.max(1, name.length / 3))
    .sort((a, b) => a.edits - b.edits)[0]
  return close && `Did you mean ${prefix}${close.name}?`
}

/**
 * Spells each flag as `--name=true` or `--name VALUE`, by kubectl's rules, which yargs would misread: `-ojson`,
 * `-Anfoo`, a value that starts with a dash, and a switch followed by the word "false".
 */
export function spellOut(words: string[], flags: Record<string, Flag>, command: string): string[] {
  const spelt: string[] = []
  const rest = [...words]

  function take(name: string, attached: string | undefined): void {
    const flag = flags[name] as Flag
    if (!flag.value) {
      const truth = TRUTHS[(attached ?? 'true').toLowerCase()]
      if (typeof truth !== 'boolean')
        throw new InputError(`--${name} takes true or false, not ${quoted(attached ?? '')}`)
      spelt.push(`--${name}=${truth}`)
      return
    }
    // As in kubectl, --dry-run alone means client.
    const bare = name === 'dry-run' && attached === undefined && !flag.choices?.includes(rest[0] ?? '')
    const value = bare ? 'client' : (attached ?? rest.shift())
    // `--name $UNSET --dry-run` must not lose the dry run.
    const isFlag = attached === undefined && Object.hasOwn(flags, /^--([^=]*)/.exec(value ?? '')?.[1] ?? '')
    if (value === undefined || isFlag) throw new InputError(`--${name} needs a value: ${flag.value}`)
    if (flag.choices && !flag.choices.includes(value))
      throw new InputError(`--${name} takes ${flag.choices.join(', ')}, not ${quoted(value)}`)
    spelt.push(`--${name}`, value)
  }

  function refuse(word: string, name: string): never {
    const hint = explainFlag(word, flags) ?? suggestion(name, Object.keys(flags), '--')
    throw new InputError(
      `unknown flag ${word}${command && ` for ${command}`}`,
      hint ?? `See "kubectl concur ${command && `${command} `}--help".`,
    )
  }

  function takeShort(word: string): void {
    for (let at = 1; at < word.length; at++) {
      const name =
        Object.keys(flags).find((one) => flags[one]?.short === word[at]) ?? refuse(`-${word[at]}`, word.slice(1))
      const tail = word.slice(at + 1)
      const endsWord = Boolean(flags[name]?.value) || tail.startsWith('=')
      take(name, endsWord && tail ? tail.replace(/^=/, '') : undefined)
      if (endsWord) return
    }
  }

  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    if (word === '--') return [...spelt, word, ...rest]
    const [, name, attached] = /^--([^=]*)(?:=(.*))?$/s.exec(word) ?? []
    if (name !== undefined) take(Object.hasOwn(flags, name) ? name : refuse(`--${name}`, name), attached)
    else if (/^-./.test(word)) takeShort(word)
    else spelt.push(word)
  }
  return spelt
}
