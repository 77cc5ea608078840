import assert from 'node:assert/strict'
import { suite } from 'uvu'
import { loadSimulation } from './bundle.ts'

/** A range of at least this many schedules must meet every kind of fault. */
const SEEDS_FOR_EVERY_FAULT = 500

export const describeBreach = (seed, { promise, detail }) =>
  `seed ${seed} breaks "${promise}": ${detail}\nReplay it: SIMULATION_SEED=${seed} npm test -- test/unit/simulation/simulation.test.ts`

export async function playSeeds(first: number, last: number): Promise<void> {
  const { runSchedule, EVERYTHING_THAT_HAPPENS } = await loadSimulation()
  const neverHappened = new Set(EVERYTHING_THAT_HAPPENS)
  for (let seed = first; seed <= last; seed++) {
    const { breach, happened } = await runSchedule(seed)
    if (breach) assert.fail(describeBreach(seed, breach))
    for (const what of happened) neverHappened.delete(what)
  }
  if (last - first + 1 >= SEEDS_FOR_EVERY_FAULT) assert.deepEqual([...neverHappened], [])
}

/** Each range has a file of its own, so that ranges run in parallel and stay within the time limit for one file. */
export function testSeeds(first: number, last: number): void {
  const test = suite('simulation')
  test(`the promises hold in schedules ${first}-${last}, and every kind of fault happens`, () => playSeeds(first, last))
  test.run()
}
