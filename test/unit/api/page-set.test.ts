import assert from 'node:assert/strict'
import fc from 'fast-check'
import { suite } from 'uvu'
import { MAX_PAGES } from '../../../src/api/limits.ts'
import { allPages, countPages, firstPage, hasPage, pagesIn, union, without } from '../../../src/api/page-set.ts'

const test = suite('page sets')
const pages = fc.uniqueArray(fc.nat(600), { maxLength: 300, size: 'max' })
const setOf = (list) => union(...list.map(String))

test('are ranges, joined where they touch', () => {
  assert.deepEqual([allPages(0), allPages(1), allPages(5), union('7-9', '3', '', '4,8')], ['', '0', '0-4', '3-4,7-9'])
})

test('behave as sets of numbers, as ranges and as a bitmap', () => {
  const forms = new Set()
  const property = fc.property(pages, pages, fc.nat(600), (a, b, probe) => {
    const expected = [...new Set([...a, ...b])].sort((x, y) => x - y)
    const set = union(setOf(a), setOf(b))
    forms.add(set.startsWith('bits:'))
    assert.deepEqual([...pagesIn(set)], expected)
    const removed = [...b, probe].sort((x, y) => x - y)
    assert.deepEqual(
      [...pagesIn(without(set, removed))],
      expected.filter((page) => !removed.includes(page)),
    )
    assert.deepEqual(
      [countPages(set), firstPage(set), hasPage(set, probe)],
      [expected.length, expected[0], expected.includes(probe)],
    )
  })
  fc.assert(property, { seed: 1, numRuns: 200 })
  assert.equal(forms.size, 2)
})

test('the most scattered set of the most pages is under 9 KiB', () => {
  const set = union(Array.from({ length: MAX_PAGES / 2 }, (_, index) => 2 * index + 1).join(','))
  assert.equal(countPages(set), MAX_PAGES / 2)
  assert.ok(set.length < 9 * 1024)
})

test('an edited status cannot name more pages than a plan can have', () => {
  assert.ok(countPages('0-99999999999999') <= MAX_PAGES + 1)
})

test.run()
