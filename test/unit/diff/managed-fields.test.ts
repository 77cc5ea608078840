import assert from 'node:assert/strict'
import fc from 'fast-check'
import { suite } from 'uvu'
import { relabelled, staleEntries } from '../../../src/diff/managed-fields.ts'

const test = suite('managedFields')
const entry = (manager, apiVersion, more = {}) => ({ manager, operation: 'Update', apiVersion, fieldsV1: {}, ...more })

test('what the plan keeps about stale entries', () => {
  const cases = [
    [undefined, undefined],
    [[entry('a', 'v2')], undefined],
    [[entry('a', 'v2'), entry('b', 'v1')], { stale: [[1, 'v1']] }],
    [[entry('a', 'v2'), entry('a', 'v1', { subresource: 'status' })], { stale: [[1, 'v1']] }],
    [[entry('a', 'v1', { operation: 'Apply' }), entry('a', 'v2')], { stale: [[0, 'v1']] }],
    [[entry('a', 'v2'), entry('a', 'v1')], { merge: true }],
    [[entry('a', 'v0'), entry('a', 'v1')], { merge: true }],
  ]
  for (const [entries, expected] of cases) assert.deepEqual(staleEntries(entries, 'v2'), expected)
})

test("one manager's entries are joined, with the later time", () => {
  const later = entry('a', 'v1', { time: '2030-01-02T00:00:00Z', fieldsV1: { 'f:spec': {} } })
  const earlier = entry('a', 'v2', { time: '2030-01-01T00:00:00Z', fieldsV1: { 'f:spec': { 'f:size': {} } } })
  const joined = [{ ...later, apiVersion: 'v2', fieldsV1: { 'f:spec': { '.': {}, 'f:size': {} } } }]
  assert.deepEqual(relabelled([later, earlier], 'v2'), joined)
  assert.deepEqual(relabelled([earlier, later], 'v2'), joined)
})

/** The fields in a set, as the API server reads it: a leaf, or one with a "." below it. */
const owned = (fields, path) =>
  Object.entries(fields).flatMap(([key, below]) => {
    if (key === '.') return [path]
    return Object.keys(below).length ? owned(below, `${path}/${key}`) : [`${path}/${key}`]
  })
const ownership = (entries) =>
  new Set(entries.flatMap(({ manager, operation, fieldsV1 }) => owned(fieldsV1, `${manager} ${operation} `)))

test('every manager owns exactly what it did before, and nothing is stale', () => {
  const fieldsAt = (depth) =>
    depth
      ? fc.dictionary(fc.constantFrom('f:a', 'f:b', 'k:{"name":"c"}'), fieldsAt(depth - 1), { maxKeys: 2 })
      : fc.constant({})
  const any = fc.record({
    manager: fc.constantFrom('a', 'b'),
    operation: fc.constantFrom('Update', 'Apply'),
    apiVersion: fc.constantFrom('v1', 'v2'),
    fieldsV1: fieldsAt(3),
  })
  const property = fc.property(fc.array(any), (entries) => {
    const before = JSON.stringify(entries)
    const result = relabelled(entries, 'v2')
    assert.equal(JSON.stringify(entries), before)
    assert.deepEqual(ownership(result), ownership(entries))
    assert.equal(result.length, new Set(entries.map(({ manager, operation }) => manager + operation)).size)
    assert.equal(staleEntries(result, 'v2'), undefined)
  })
  fc.assert(property, { seed: 1, numRuns: 500 })
})

test.run()
