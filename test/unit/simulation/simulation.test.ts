// SIMULATION_SEED=N replays one schedule, and SIMULATION_SEEDS=FIRST-LAST plays others: see README.md.
import assert from 'node:assert/strict'
import { suite } from 'uvu'
import { loadSimulation } from './bundle.ts'
import { describeBreach, playSeeds } from './seeds.ts'

const test = suite('simulation')
const { runSchedule } = await loadSimulation()
const { SIMULATION_SEED: replayed, SIMULATION_SEEDS: range } = process.env

if (replayed !== undefined) {
  test.only(`seed ${replayed}`, async () => {
    assert.match(replayed, /^\d+$/, 'SIMULATION_SEED must be a whole number')
    const { breach, trace } = await runSchedule(Number(replayed), { traced: true })
    console.log(trace.join('\n'))
    if (breach) assert.fail(describeBreach(replayed, breach))
  })
}

if (range !== undefined) {
  test(`the promises hold in schedules ${range}`, async () => {
    const [first, last] = /^(\d+)-(\d+)$/.exec(range)?.slice(1).map(Number) ?? []
    assert.ok(first <= last, 'SIMULATION_SEEDS must be FIRST-LAST, such as 2001-4000')
    await playSeeds(first, last)
  })
}

test('a seed decides its schedule, whatever was played before', async () => {
  const traces = async (seeds) => {
    const all = {}
    for (const seed of seeds) all[seed] = (await runSchedule(seed, { traced: true })).trace
    return all
  }
  const seeds = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
  const once = await traces(seeds)
  assert.deepEqual(await traces(seeds.toReversed()), once)
  assert.notDeepEqual(once[1], once[2])
})

test.run()
