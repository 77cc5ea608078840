import assert from 'node:assert/strict'
import { suite } from 'uvu'
import { CONFIG_MAPS } from '../../../src/api/resources.ts'
import { ApiError } from '../../../src/kube/errors.ts'
import { ReadAhead } from '../../../src/worker/read-ahead.ts'

const test = suite('reading ahead')

const CHUNK = 100
const nameAt = (index) => `map-${String(index).padStart(4, '0')}`
const range = (from, to, step = 1) => Array.from({ length: Math.ceil((to - from) / step) }, (_, at) => from + at * step)

function targetAt(index) {
  const start = index - (index % CHUNK)
  const listedAt = { token: start ? `${start}` : undefined, size: CHUNK }
  return { resource: CONFIG_MAPS, namespace: 'a', name: nameAt(index), uid: `${index}`, resourceVersion: '1', listedAt }
}

/** A server with 400 objects, whose continue token is an index. Resolves to the indexes that were taken from lists. */
async function takeAll(indexes, { fail = () => {}, bytes = 0, onTaken = () => {} } = {}) {
  const targets = indexes.map(targetAt)
  const queries = []
  async function send({ query }) {
    queries.push(query)
    fail(query)
    const start = Number.parseInt(query.continue ?? '0', 10)
    const items = range(start, Math.min(400, start + query.limit)).map((index) => ({
      metadata: { namespace: 'a', name: nameAt(index), uid: `${index}`, resourceVersion: index === 7 ? '2' : '1' },
      data: { padding: 'x'.repeat(bytes) },
    }))
    return { text: JSON.stringify({ metadata: { continue: `${start + query.limit}`, resourceVersion: '9' }, items }) }
  }
  const findPending = async (index) => targets[index]
  const readAhead = new ReadAhead({ kube: { send }, pacer: { spend() {} }, selection: {}, findPending })
  const copies = []
  for (const [index, target] of targets.entries()) {
    copies.push(await readAhead.take(target, index, false))
    if (copies.at(-1)) onTaken(readAhead)
  }
  return { taken: indexes.filter((_, at) => copies[at]), copies, queries }
}

test('a page that starts late lists only its own chunks, and gives each object its type', async () => {
  const { taken, copies, queries } = await takeAll(range(250, 400))
  assert.deepEqual(taken, range(250, 400))
  assert.deepEqual(
    queries.filter((query) => query.continue).map((query) => [query.continue, query.limit]),
    [
      ['200', 25],
      ['225', 75],
      ['300', 100],
    ],
  )
  assert.deepEqual([copies[0].object.apiVersion, copies[0].object.kind, copies[0].takenAt], ['v1', 'ConfigMap', '9'])
})

test('an object that has changed since planning is left to a read', async () => {
  assert.deepEqual((await takeAll(range(0, 30))).taken, [...range(0, 7), ...range(8, 30)])
})

test('nothing is listed for targets that are few or shuffled', async () => {
  for (const indexes of [range(0, 400, 10), range(0, 400).map((index) => (index * 101) % 400)])
    assert.deepEqual((await takeAll(indexes)).queries, [])
})

test("an expired token is replaced by the server's offer", async () => {
  function fail({ continue: token }) {
    if (token === '100') throw new ApiError({ code: 410, reason: 'Expired', message: '', continueToken: '100-renewed' })
  }
  assert.deepEqual((await takeAll(range(100, 200), { fail })).taken, range(100, 200))
})

test('an account that may not list asks once', async () => {
  function fail() {
    throw new ApiError({ code: 403, reason: 'Forbidden', message: '' })
  }
  const { taken, queries } = await takeAll(range(100, 400), { fail })
  assert.deepEqual([taken, queries.length], [[], 1])
})

test('lists stop for large objects, and when most writes conflict', async () => {
  assert.equal((await takeAll(range(0, 400), { bytes: 100_000 })).queries.length, 1)
  assert.equal((await takeAll(range(100, 400), { onTaken: (one) => one.noteConflict() })).taken.length, 16)
})

test.run()
