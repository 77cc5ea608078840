import { parseDuration } from '../text/duration.ts'
import type { GivenFlags } from '../text/flags.ts'
import { InputError } from '../text/input-error.ts'
import { quoted } from '../text/safe.ts'
import type { Host } from '../ui/presenter.ts'
import type { Streams } from '../ui/terminal.ts'
import type { Flag } from './flags.ts'

/** One run of a command: its words, its flags and its surroundings. */
export interface Invocation {
  command: string
  words: string[]
  /** What follows `--`. */
  rest: string[]
  flags: Flags
  streams: Streams
  /** Call before a step that must be told of Ctrl-C, where the process would otherwise just end. */
  catchInterrupt(): AbortSignal
  /** Set once something may have been changed, after which no error may claim otherwise. */
  changed: boolean
  host?: Host
}

/** Reads flags as the types they stand for, and names the flag when one cannot be read. */
export class Flags {
  readonly #values: Record<string, unknown>
  readonly #specs: Record<string, Flag>

  constructor(values: Record<string, unknown>, specs: Record<string, Flag>) {
    this.#values = values
    this.#specs = specs
  }

  given(): GivenFlags {
    return Object.fromEntries(
      Object.keys(this.#specs).map((name) => [name, [this.#values[name] ?? []].flat().map(String)]),
    )
  }

  switch(name: string): boolean | undefined {
    return [this.#values[name]].flat().at(-1) as boolean | undefined
  }

  list(name: string): string[] | undefined {
    const value = this.#values[name]
    const values = value === undefined ? undefined : [value].flat().map(String)
    if (values?.some((one) => !one.trim())) throw new InputError(`--${name} is empty`, 'Is a shell variable unset?')
    return values
  }

  /** For a flag where, as in kubectl, an empty value is the same as none. */
  textOrNothing(name: string): string | undefined {
    return ([this.#values[name]].flat().at(-1) as string | undefined) || undefined
  }

  text(name: string): string | undefined {
    const values = this.list(name)
    if (this.#specs[name]?.once && new Set(values).size > 1)
      throw new InputError(`--${name} is given more than once`, 'Join them into one.')
    return values?.at(-1)
  }

  /** These flags as they take effect, to be given to another command. */
  words(names: string[]): string[] {
    return names.flatMap((name) => {
      const spec = this.#specs[name]
      if (!spec?.value) return spec && this.switch(name) ? [`--${name}`] : []
      const values = [this.#values[name] ?? []].flat().slice(spec.repeatable ? 0 : -1)
      return values.flatMap((value) => (value ? [`--${name}`, String(value)] : []))
    })
  }

  /** As in kubectl, the last value of a flag wins. That is easy to miss when an alias holds the first. */
  overrideWarnings(): string[] {
    return Object.entries(this.#specs).flatMap(([name, { value, repeatable, once }]) => {
      const values = [this.#values[name]].flat()
      if (!value || repeatable || once || new Set(values).size < 2) return []
      const last = name === 'token' ? '' : `: ${quoted(String(values.at(-1)))}`
      return [`Warning: --${name} is given more than once, and only the last counts${last}`]
    })
  }

  required(name: string, command: string): string {
    const value = this.text(name)
    if (value === undefined) throw new InputError(`${command} needs --${name} ${this.#specs[name]?.value}`)
    return value
  }

  integer(name: string, min: number, max = 2 ** 31 - 1): number | undefined {
    const text = this.text(name)
    if (text === undefined) return undefined
    if (/^-?\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text)
    throw new InputError(
      `--${name} takes a whole number from ${min}${max < 2 ** 31 - 1 ? ` to ${max}` : ''}, not ${quoted(text)}`,
    )
  }

  decimal(name: string): number | undefined {
    const text = this.text(name)
    if (text === undefined || /^\d{1,9}(\.\d+)?$/.test(text)) return text === undefined ? undefined : Number(text)
    throw new InputError(`--${name} takes a number from 0, not ${quoted(text)}`)
  }

  /** As it was written, once it is known to be one. */
  duration(name: string): string | undefined {
    this.milliseconds(name)
    return this.text(name)
  }

  milliseconds(name: string): number | undefined {
    const text = this.text(name)
    try {
      return text === undefined ? undefined : parseDuration(text)
    } catch (error) {
      throw error instanceof InputError ? new InputError(`--${name}: ${error.message}`, error.hint) : error
    }
  }
}
