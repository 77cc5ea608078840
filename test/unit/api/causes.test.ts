import assert from 'node:assert/strict'
import fc from 'fast-check'
import { suite } from 'uvu'
import { mergeCauses, toCause } from '../../../src/api/causes.ts'

const test = suite('causes')
const cause = (name, message, reason = 'Invalid') =>
  toCause({ resource: 'pods', namespace: 'shop', name, reason, message })
const total = (causes) => causes.reduce((sum, { count }) => sum + count, 0)

test("a target's own name, namespace and UID are taken out, as whole words only", () => {
  const cases = [
    ['web', 'pods "web" in shop: denied', 'pods "<name>" in <namespace>: denied'],
    ['web', 'webhook web-policy denied shop/web.', 'webhook web-policy denied <namespace>/<name>.'],
    ['system:node', 'role "system:node" is fixed', 'role "<name>" is fixed'],
    ['a.b', 'aXb is not a.b', 'aXb is not <name>'],
    ['web', 'UID 0b1f3c52-7a1e-4c7e-9d55-2f6d1c0e9a11 differs', 'UID <uid> differs'],
  ]
  for (const [name, message, expected] of cases) assert.equal(cause(name, message).message, expected)
})

test('the same cause for many targets is one, with three examples, and the commonest is first', () => {
  const many = ['a', 'b', 'c', 'd'].map((name) => cause(name, `"${name}" is denied`))
  assert.deepEqual(mergeCauses([cause('e', 'rare'), ...many]), [
    { reason: 'Invalid', message: '"<name>" is denied', count: 4, examples: ['shop/a', 'shop/b', 'shop/c'] },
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
