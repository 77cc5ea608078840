import assert from 'node:assert/strict'
import fc from 'fast-check'
import { suite } from 'uvu'
import { mergeCauses, toCause } from '../../../src/api/causes.ts'

const test = suite('causes')
const cause = (name, message, reason = 'Invalid') =>
  toCause({ resource: 'pods', namespace: 'shop', name, reason, message })
const total = (causes) => causes.reduce((sum, { count }) => sum + count, 0)

test("messages that differ in only their targets' names and UIDs are one cause, in the first one's words", () => {
  const uid = (digit) => `${digit}b1f3c52-7a1e-4c7e-9d55-2f6d1c0e9a11`
  const names = ['web', 'system:node', 'a.b', 'a-much-longer-name']
  const all = names.map((name, index) => cause(name, `shop/${name} (${uid(index)}): "${name}": ${'long '.repeat(90)}`))
  const [merged, ...others] = mergeCauses(all.flatMap((one) => mergeCauses([one])))
  assert.deepEqual([merged.count, others], [4, []])
  assert.ok(merged.message.startsWith(`shop/web (${uid(0)}): "web"`))
  assert.equal(mergeCauses(['web', 'db'].map((name) => cause(name, `${name}-policy denied it`))).length, 2)
})

test('a cause joins one that was stored with no name, and so does one whose name is too long to store', () => {
  const stored = { reason: 'Invalid', message: '"<name>" is denied', count: 2, examples: ['shop/a', 'shop/b'] }
  const fresh = ['n'.repeat(253), 'name'].flatMap((name) => mergeCauses([cause(name, `"${name}" is denied`)]))
  assert.deepEqual(
    mergeCauses([stored, ...fresh]).map(({ count }) => count),
    [4],
  )
})

test('the same cause for many targets is one, with three examples, and the commonest is first', () => {
  const many = ['a', 'b', 'c', 'd'].map((name) => cause(name, `"${name}" is denied`))
  assert.deepEqual(mergeCauses([cause('e', 'rare'), ...many]), [
    { reason: 'Invalid', message: '"a" is denied', count: 4, examples: ['shop/a', 'shop/b', 'shop/c'] },
    { reason: 'Invalid', message: 'rare', count: 1, examples: ['shop/e'] },
  ])
})

test('merging in any grouping loses no failure, and stays small', () => {
  const message = fc.tuple(fc.nat(9), fc.nat(2000)).map(([kind, length]) => `${kind}${'!'.repeat(length)}`)
  const one = fc
    .tuple(message, fc.constantFrom('Invalid', 'Other'))
    .map(([text, reason]) => cause('n'.repeat(253), text, reason))
  const property = fc.property(fc.array(fc.array(one)), (groups) => {
    const merged = groups.reduce((all, group) => mergeCauses(all.concat(mergeCauses(group, 20))), [])
    assert.equal(total(merged), groups.flat().length)
    assert.ok(JSON.stringify(merged).length < 5000)
    assert.deepEqual(mergeCauses(merged), merged)
  })
  fc.assert(property, { seed: 1, numRuns: 200 })
})

test.run()
