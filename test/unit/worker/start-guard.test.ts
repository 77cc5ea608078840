import assert from 'node:assert/strict'
import { suite } from 'uvu'
import { StartGuard } from '../../../src/worker/start-guard.ts'

const test = suite('the start guard')
const realNow = Date.now
let now = 0
test.before.each(() => {
  now = Date.parse('2030-01-01T00:00Z')
  Date.now = () => now
})
test.after(() => {
  Date.now = realNow
})

/** Each reading of the gates waits until the test answers it. */
function setUp() {
  const readings = []
  const stop = new AbortController()
  const watcher = { batch: { spec: {} }, stopping: stop.signal }
  const guard = new StartGuard(watcher, () => new Promise((resolve) => readings.push(resolve)))
  const answered = (cause?) => {
    const allowed = guard.allows()
    readings.at(-1)(cause)
    return allowed
  }
  return { guard, readings, watcher, stop, answered }
}

test('it reads ahead without delaying work, and never trusts a reading for over 10 s', async () => {
  const { guard, readings, answered } = setUp()
  assert.equal(await answered(), true)
  now += 2000
  assert.deepEqual([await guard.allows(), readings.length], [true, 1])
  now += 8000
  assert.deepEqual([await guard.allows(), await guard.allows(), readings.length], [true, true, 2])
  now += 1
  assert.equal(await answered('it fires'), false)
  assert.equal(guard.closedGate, 'it fires')
  assert.deepEqual([await guard.allows(), readings.length], [false, 2])
})

test('a forgotten reading is made again at once', async () => {
  const { guard, answered } = setUp()
  await answered()
  await guard.forgetReading()
  assert.equal(await answered('it fires'), false)
})

test('the latest windows count, as they are once the gates have been read', async () => {
  const { guard, watcher, readings } = setUp()
  const allowed = guard.allows()
  watcher.batch = { spec: { windows: ['Mon 00:00-24:00 UTC'] } }
  readings[0]()
  assert.equal(await allowed, false)
  assert.equal(guard.closedGate, undefined)
})

test('a reading that a pause cuts off is not reported as a closed gate', async () => {
  const { guard, stop, answered } = setUp()
  stop.abort()
  assert.equal(await answered('cannot read it'), false)
  assert.equal(guard.closedGate, undefined)
})

test.run()
