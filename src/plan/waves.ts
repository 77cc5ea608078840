// Decides which wave each target is in.

import type { InheritedWave } from '../actions/planner.ts'
import { MAX_WAVES } from '../api/order.ts'
import type { BatchSpec } from '../api/spec.ts'
import { firstFew } from '../text/count.ts'
import { InputError } from '../text/input-error.ts'
import { quoted } from '../text/safe.ts'
import { type Placements, shorten, tooManyWaves } from './placements.ts'

/** No label, namespace or name can be this. */
const NO_VALUE = '(none)'
const MAX_LISTED_VALUES = 10

export interface WaveMembers {
  name: string
  /** The targets, by the order in which they were found. */
  members: number[]
}

type Order = Pick<BatchSpec, 'waves' | 'ramp' | 'canary'>

/** The waves in order, none empty. A batch that asks for none has one. */
export function assignWaves(placements: Placements, order: Order, inherited?: InheritedWave[]): WaveMembers[] {
  const { stages, waves: column } = placements
  const values = inherited ?? orderValues([...column.numbers.keys()], order.waves)
  const byValue = new Map(values.map(({ value }) => [column.numbers.get(value), [] as number[]]))

  // What the others depend on, such as a namespace, goes in the first wave. What depends on them goes in the last.
  const main = findMainStage(stages)
  const [early, late]: [number[], number[]] = [[], []]
  stages.forEach((stage, index) => {
    const members = stage < main ? early : stage > main ? late : byValue.get(column.ofTarget[index])
    if (!members) throw new Error('a target is in none of the waves')
    members.push(index)
  })
  const [first, ...later] = values
    .map(({ value, name }) => ({ name, members: byValue.get(column.numbers.get(value)) ?? [] }))
    .filter(({ members }) => members.length)
  if (!first) return []

  const waves = [...splitFirstWave(first, order, placements.upToDate), ...later]
  if (waves.length > MAX_WAVES) throw tooManyWaves()
  const byStage = (a: number, b: number): number => (stages[a] ?? 0) - (stages[b] ?? 0)
  return waves.map(({ name, members }, index) => ({
    name,
    members: (index ? [] : early.sort(byStage)).concat(members, index < waves.length - 1 ? [] : late.sort(byStage)),
  }))
}

/** Stage 0 or, in a plan of nothing but namespaces and the like, the stage nearest to it. */
function findMainStage(stages: number[]): number {
  return [...new Set(stages)].sort((a, b) => Math.abs(a) - Math.abs(b) || a - b)[0] ?? 0
}

/** Those named go first, then the rest by name, and last the targets with no value. */
function orderValues(found: string[], waves: Order['waves']): InheritedWave[] {
  if (!waves) return [{ value: '', name: '' }]
  const named = (waves.order ?? []).map(shorten)
  const others = found.filter((value) => value && !named.includes(value)).sort()
  const empty = named.filter((value) => !found.includes(value))
  if (empty.length) {
    const present = found.filter(Boolean).sort().map(quoted)
    throw new InputError(
      `--waves names ${firstFew(empty.map(quoted), MAX_LISTED_VALUES)}, which no target has as its ${waves.key}`,
      present.length ? `The targets have ${firstFew(present, MAX_LISTED_VALUES)}.` : 'No target has a value for it.',
    )
  }
  return [...named, ...others, ''].map((value) => ({ value, name: value || NO_VALUE }))
}

/** Cuts off the canary, and then each step of the ramp. Targets that are up to date try nothing out, and do not count. */
function splitFirstWave(wave: WaveMembers, { ramp = [], canary }: Order, upToDate: boolean[]): WaveMembers[] {
  const writes = wave.members.flatMap((index, position) => (upToDate[index] ? [] : position))
  const steps = ramp.map((step, index) => ({ name: `ramp ${index + 1}`, size: stepSize(step, writes.length) }))
  if (canary) steps.unshift({ name: 'canary', size: canary })

  const parts: WaveMembers[] = []
  let [start, written] = [0, 0]
  for (const { name, size } of [...steps, { name: 'rest', size: Number.POSITIVE_INFINITY }]) {
    written += size
    const end = writes[written] ?? wave.members.length
    if (end > start) parts.push({ name, members: wave.members.slice(start, end) })
    start = end
  }
  if (parts.length === 1) return [{ ...wave, name: wave.name || 'all' }]
  return parts.map(({ name, members }) => ({ name: wave.name ? `${wave.name} (${name})` : name, members }))
}

/** A share is rounded down, to at least 1. */
function stepSize(step: string, total: number): number {
  return step.endsWith('%') ? Math.max(1, Math.floor((total * Number.parseFloat(step)) / 100 + 1e-9)) : Number(step)
}
