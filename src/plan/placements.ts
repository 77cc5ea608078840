// What planning remembers of each target in order to sort it: a few numbers, however large the target is.

import { createHash } from 'node:crypto'
import { MAX_PAGES } from '../api/limits.ts'
import { MAX_WAVES } from '../api/order.ts'
import type { BatchSpec } from '../api/spec.ts'
import type { Target } from '../records/plan.ts'
import { formatCount } from '../text/count.ts'
import { InputError } from '../text/input-error.ts'
import { clip } from '../text/safe.ts'

const MAX_VALUE_LENGTH = 100

/** Each target's value of one key, as a number. Targets with no value, or an empty one, share the value "". */
export class Column {
  readonly ofTarget: number[] = []
  readonly numbers = new Map<string, number>()
  readonly #limit: number
  readonly #tooMany: () => Error

  constructor(limit: number, tooMany: () => Error) {
    this.#limit = limit
    this.#tooMany = tooMany
  }

  push(value = ''): void {
    const short = shorten(value)
    if (!this.numbers.has(short)) {
      if (this.numbers.size === this.#limit) throw this.#tooMany()
      this.numbers.set(short, this.numbers.size)
    }
    this.ofTarget.push(this.numbers.get(short) as number)
  }
}

/** An annotation can be very long. The hash keeps two that start alike apart. */
export function shorten(value: string): string {
  if (value.length <= MAX_VALUE_LENGTH) return value
  const hash = createHash('sha256').update(value).digest('hex').slice(0, 16)
  // Without a copy, V8 would keep the whole value alive.
  return Buffer.from(clip(value, MAX_VALUE_LENGTH - hash.length) + hash).toString()
}

/** Every list is by the order in which the targets were found. */
export class Placements {
  readonly stages: number[] = []
  readonly upToDate: boolean[] = []
  readonly bytes: number[] = []
  readonly waves: Column
  /** For each key of `maxPer`. */
  readonly groups: Map<string, Column>
  readonly #waveKey?: string

  constructor({ waves, maxPer = {} }: Pick<BatchSpec, 'waves' | 'maxPer'>) {
    this.#waveKey = waves?.key
    this.waves = new Column(MAX_WAVES, tooManyWaves)
    this.groups = new Map(Object.keys(maxPer).map((key) => [key, new Column(MAX_PAGES, () => tooManyGroups(key))]))
  }

  add({ resource: _resource, source: _source, placement, ...target }: Target): void {
    this.stages.push(target.stage ?? 0)
    this.upToDate.push(Boolean(target.upToDate))
    this.bytes.push(JSON.stringify(target).length)
    this.waves.push(this.#waveKey ? placement?.values[this.#waveKey] : placement?.wave)
    for (const [key, column] of this.groups) column.push(placement?.values[key])
  }
}

export function tooManyWaves(): Error {
  return new InputError(
    `the plan would have more than ${formatCount(MAX_WAVES)} waves`,
    'Give --waves a key with fewer values, or narrow the selection.',
  )
}

function tooManyGroups(key: string): Error {
  return new InputError(
    `${key} has more than ${formatCount(MAX_PAGES)} values, and each would need a page of its own`,
    'Give --max-per a key with fewer values, or narrow the selection.',
  )
}
