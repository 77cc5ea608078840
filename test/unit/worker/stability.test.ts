import assert from 'node:assert/strict'
import { mock } from 'node:test'
import fc from 'fast-check'
import { suite } from 'uvu'
import { Stability } from '../../../src/worker/stability.ts'

const test = suite('--stable-for')

const DONE = { state: 'done', message: 'ready' }
const UNREADY = { state: 'progressing', message: 'it is not ready' }
const pods = (restarts, name = 'web') => [{ name, restarts }]
let now = 0

test.before(() => void mock.method(performance, 'now', () => now))
test.after(() => mock.restoreAll())

/** Measures 10 seconds. Each call gives what is seen at that second. */
function start(failFast = false) {
  const stability = new Stability(10_000, failFast)
  const at = (second, verdict, seen) => {
    now = second * 1000
    return stability.judge(verdict, seen)
  }
  return { at, stability }
}

test('it is done exactly when it has been seen done for long enough, with no restart', () => {
  const sighting = fc.record({ after: fc.nat(6), event: fc.constantFrom('', '', '', '', 'unready', 'restart') })
  const property = fc.property(fc.array(sighting, { maxLength: 40, size: 'max' }), (sightings) => {
    const { at } = start()
    let [second, restarts] = [0, 0]
    let quiet = []
    for (const { after, event } of sightings) {
      second += after
      if (event === 'restart') restarts++
      // A restart from before the object was first seen done breaks nothing.
      quiet = event === 'unready' || (event && quiet.length) ? [] : [...quiet, second]
      const { state } = at(second, event === 'unready' ? UNREADY : DONE, pods(restarts))
      assert.equal(state === 'done', second - quiet[0] >= 10)
    }
  })
  fc.assert(property, { seed: 1 })
})

test('the message says why the time started again', () => {
  const { at } = start()
  assert.equal(at(0, DONE, pods(5)).problem, undefined)
  assert.match(at(1, DONE, pods(6)).problem.message, /stay done for 10s: pod web restarted a container/)
  at(2, DONE, pods(6))
  at(3, UNREADY, pods(6))
  assert.match(at(4, DONE, pods(6)).problem.message, /it is not ready$/)
})

test('a new pod breaks the time only if it has restarted', () => {
  for (const [restarts, expected] of [
    [0, 'done'],
    [1, 'progressing'],
  ]) {
    const { at } = start()
    at(0, DONE, pods(3))
    assert.equal(at(10, DONE, pods(restarts, 'other')).state, expected)
  }
})

test('it is never done before the pods are listed, and time without a watch does not count', () => {
  const { at, stability } = start()
  at(0, DONE, pods(0))
  assert.equal(at(20, DONE, undefined).state, 'progressing')
  stability.reset()
  assert.deepEqual(
    [21, 30, 31].map((second) => at(second, DONE, pods(0)).state),
    ['progressing', 'progressing', 'done'],
  )
})

test('--fail-fast gives up at the third restart, and keeps the slot', () => {
  const { at } = start(true)
  const verdicts = [0, 1, 1, 2, 2, 3].map((restarts, second) => at(second, DONE, pods(restarts)))
  assert.equal(
    verdicts.findIndex(({ state }) => state === 'failed'),
    5,
  )
  assert.equal(verdicts[5].inProgress, true)
})

test.run()
