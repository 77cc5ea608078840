import { checkChoice, type Flag, type FlagSet } from '../text/flags.ts'
import { InputError } from '../text/input-error.ts'
import { quoted } from '../text/safe.ts'

export const LONG_FLAG = /^--([^=]*)(?:=(.*))?$/s

/** Finds the flag that is spelt `--name` or `-n`. */
export function findFlag(flags: FlagSet, spelling: string): [name: string, flag: Flag] | undefined {
  return Object.entries(flags).find(
    ([name, { short }]) => spelling === `--${name}` || (short && spelling === `-${short}`),
  )
}

/**
 * Spells each flag as `--name=true` or `--name VALUE`, by kubectl's rules, which yargs would misread: `-ojson`,
 * `-Anfoo`, a value that starts with a dash, and a switch followed by the word "false".
 */
export function spellOut(
  words: string[],
  flags: FlagSet,
  refuse: (spelling: string, undashed: string) => never,
): string[] {
  const spelt: string[] = []
  const rest = [...words]

  function takeValue(name: string, { value: placeholder, bareValue, choices }: Flag): string {
    if (bareValue && !choices?.includes(rest[0] ?? '')) return bareValue
    const value = rest.shift()
    // `--name $UNSET --dry-run` must not lose the dry run.
    if (value === undefined || Object.hasOwn(flags, LONG_FLAG.exec(value)?.[1] ?? ''))
      throw new InputError(`--${name} needs a value: ${placeholder}`)
    return value
  }

  function spell([name, flag]: [string, Flag], joined: string | undefined): string[] {
    if (!flag.value) return [`--${name}=${parseSwitch(name, joined)}`]
    const value = joined ?? takeValue(name, flag)
    // A flag that takes several choices splits and checks them when it is read.
    return [`--${name}`, flag.choices && !flag.repeatable ? checkChoice(flag.choices, value, name) : value]
  }

  function spellShort(word: string): void {
    for (let at = 1; at < word.length; at++) {
      const found = findFlag(flags, `-${word[at]}`) ?? refuse(`-${word[at]}`, word.slice(1))
      const tail = word.slice(at + 1)
      const endsWord = Boolean(found[1].value) || tail.startsWith('=')
      spelt.push(...spell(found, endsWord && tail ? tail.replace(/^=/, '') : undefined))
      if (endsWord) return
    }
  }

  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    if (word === '--') return [...spelt, word, ...rest]
    const [, name, joined] = LONG_FLAG.exec(word) ?? []
    if (name !== undefined) spelt.push(...spell(findFlag(flags, `--${name}`) ?? refuse(`--${name}`, name), joined))
    else if (/^-./.test(word)) spellShort(word)
    else spelt.push(word)
  }
  return spelt
}

function parseSwitch(name: string, text = 'true'): boolean {
  if (/^(true|t|1)$/i.test(text)) return true
  if (/^(false|f|0)$/i.test(text)) return false
  throw new InputError(`--${name} takes true or false, not ${quoted(text)}`)
}
