import assert from 'node:assert/strict'
import { suite } from 'uvu'
import { celPredicate } from '../../../src/cel/predicate.ts'
import { parseCondition } from '../../../src/health/wait-condition.ts'

const test = suite('the cost of CEL')
const now = new Date()
const TOO_COSTLY = { name: 'EvaluationError', missingField: false, message: /more than the limit of 1,000,000/ }

const list = Array.from({ length: 5000 }, (_, index) => `item-${index}`)
const object = {
  list,
  copy: [...list],
  map: Object.fromEntries(list.map((key) => [key, 1])),
  text: 'a'.repeat(500_000),
  pattern: '[a-z]{900}x',
}
const doubling = (first, twice) => `cel.bind(a, ${first}, ${`cel.bind(a, ${twice}, `.repeat(40)}a == a${')'.repeat(41)}`

const costly = {
  'nested loops': 'object.list.all(a, object.list.all(b, object.list.all(c, true)))',
  'nested maps': 'object.list.map(a, object.list.map(b, b)).size() > 0',
  'a result that hides the error': 'object.list.all(a, object.list.all(b, true)) || true',
  'errors that are swallowed': 'object.list.all(a, [1, 2, 3].all(b, object.absent || true))',
  'a search in a loop': 'object.list.all(a, a in object.copy)',
  'a comparison in a loop': 'object.list.all(a, object.list == object.copy)',
  'a loop over a map that ends at once': 'object.list.all(a, object.map.exists(key, true))',
  'a long text in a loop': 'object.list.all(a, !object.text.contains(a))',
  'a time zone in a loop': 'object.list.all(a, now.getHours("Europe/Berlin") < 24)',
  'a large pattern': 'object.text.matches("[a-z]{900}x")',
  'a pattern compiled in a loop': 'object.list.all(a, !"".matches(object.pattern))',
  'a long separator': 'object.list.join(object.text) != ""',
  'a long replacement': 'object.text.replace("a", object.text) != ""',
  'many searches of a long text': 'object.text.findAll("a(.*b)?").size() > 0',
  'a long range': 'lists.range(9000000000).size() > 0',
  'two sets': 'sets.equivalent(object.list, object.copy)',
  'distinct items': 'object.list.distinct().size() > 0',
  'a sort in a loop': 'object.list.all(a, object.copy.sort().size() > 0)',
  'a search for a tree that doubles': doubling('[1]', '[a, a]').replace('a == a', '[a].lastIndexOf(a) == 0'),
  'a flat tree that doubles': doubling('[1]', '[a, a]').replace('a == a', 'a.flatten(50).size() > 0'),
  'a text that doubles': doubling('"ab"', 'a + a'),
  'a list that doubles': doubling('[1]', 'a + a'),
  'a tree that doubles': doubling('[1]', '[a, a]'),
}
for (const [name, expression] of Object.entries(costly)) {
  test(`stops ${name}`, () => assert.throws(() => celPredicate(expression)(object, now), TOO_COSTLY))
}

test('lets one pass over a large object through, however often it is evaluated', () => {
  const cheap = [
    'object.list.all(a, a.startsWith("item-") && a.matches("^item-[0-9]+$"))',
    'object.list.all(a, a in object.map && size(object.list) == 5000 && object.text.startsWith("a"))',
    'object.list == object.copy && !object.text.contains("b") && !object.text.matches("password=.+")',
  ]
  for (const expression of cheap) {
    const holds = celPredicate(expression)
    for (let round = 0; round < 12; round++) assert.equal(holds(object, now), true, expression)
  }
})

test('judges the next object after one that cost too much', () => {
  const holds = celPredicate(costly['nested loops'])
  assert.throws(() => holds(object, now), TOO_COSTLY)
  assert.equal(holds({ list: [1, 2] }, now), true)
})

test('limits a condition too', () => {
  assert.throws(() => parseCondition(`cel=${costly['nested loops']}`).holds(object), TOO_COSTLY)
})

test.run()
