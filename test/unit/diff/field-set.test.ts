import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { pruneFields, selectFields } from '../../../src/diff/field-set.ts'

const object = {
  finalizers: ['ours', 'theirs'],
  ports: [
    { port: 53, protocol: 'TCP', name: 'tcp' },
    { port: 53, protocol: 'UDP', name: 'udp' },
  ],
  selector: { atomic: 'map' },
  stamp: 'now',
}
const tcp = 'k:{"port":53,"protocol":"TCP"}'
const ours = {
  'f:finalizers': { 'v:"ours"': {} },
  'f:ports': { [tcp]: { '.': {}, 'f:port': {}, 'f:name': {} } },
  'f:selector': {},
}

test('selects fields, list items by key or value, and an atomic value whole', () => {
  const expected = { finalizers: ['ours'], ports: [{ port: 53, name: 'tcp' }], selector: { atomic: 'map' } }
  assert.equal(selectFields(object, [ours]), expected)
  assert.equal(selectFields(object, [ours, { 'f:stamp': {} }]), { ...expected, stamp: 'now' })
})

test('finds an item that leaves a key to its default', () => {
  assert.equal(selectFields({ ports: [{ port: 53 }, { port: 80 }] }, [ours]), { ports: [{ port: 53 }] })
})

test('prunes only what was given up and nobody else holds', () => {
  const kept = { 'f:finalizers': { 'v:"theirs"': {} }, 'f:ports': { [tcp]: { 'f:port': {} } } }
  assert.equal(pruneFields(object, [ours], [kept]), {
    finalizers: ['theirs'],
    ports: [{ port: 53, protocol: 'TCP' }, object.ports[1]],
    stamp: 'now',
  })
  assert.equal(pruneFields(object, [ours], [ours]), object)
})

test.run()
