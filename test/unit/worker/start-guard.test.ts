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
function setUp(kind = 'readQueries') {
  const readings = []
  const stop = new AbortController()
  const watcher = { batch: { spec: {} }, stopping: stop.signal }
  const watch = {}
  const guard = new StartGuard(watcher, {
    [kind]: () => new Promise((resolve) => readings.push(resolve)),
    watchObjects: async (listener) => void Object.assign(watch, listener),
  })
  guard.watch()
  const answered = (cause?) => {
    const allowed = guard.allows()
    readings.at(-1)(cause)
    return allowed
  }
  return { guard, readings, watcher, stop, answered, watch }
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

test('a reading of objects counts for under a second, unless they are watched', async () => {
  const { guard, answered, watch } = setUp('readObjects')
  await answered()
  watch.onConnected(true)
  now += 1000
  assert.equal(await guard.allows(), true)
  watch.onConnected(false)
  assert.equal(await answered('a freeze'), false)
})

test('a slow reading does not serve a target that asks long after it was begun', async () => {
  const { guard, readings } = setUp('readObjects')
  const early = guard.allows()
  now += 2000
  const late = guard.allows()
  readings[0]()
  assert.equal(await early, true)
  readings[1]('a freeze')
  assert.equal(await late, false)
})

test('what the watch sees overrules a fresh reading', async () => {
  const [closed, emptied] = [setUp('readObjects'), setUp('readObjects')]
  for (const { answered } of [closed, emptied]) await answered()
  closed.watch.onClosed('a freeze')
  emptied.watch.onEmptied()
  assert.deepEqual([await closed.guard.allows(), closed.guard.closedGate], [false, 'a freeze'])
  assert.equal(await emptied.answered('none match'), false)
})

test('a forgotten reading is made again at once', async () => {
  const { guard, answered } = setUp()
  await answered()
  guard.forgetReading()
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
