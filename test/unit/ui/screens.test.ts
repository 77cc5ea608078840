import { stripVTControlCharacters } from 'node:util'
import fc from 'fast-check'
import stringWidth from 'string-width'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { formatPercent } from '../../../src/ui/phrases.ts'
import { paintBlock } from '../../../src/ui/tui/block.ts'
import { barChart, progressBar } from '../../../src/ui/tui/charts.ts'
import { paint, plainText, wrap } from '../../../src/ui/tui/line.ts'
import { pageMap } from '../../../src/ui/tui/page-map.ts'
import { formView } from '../../../src/ui/tui/views/form.ts'
import { openPicker } from '../../../src/ui/tui/views/picker.ts'
import { openScreen } from './harness.ts'
import { sampleBatch } from './samples.ts'

const SEED = { seed: 6, numRuns: 200 }
const UNRULY = 'a\x1b[2J\r\n漢字 \u202e'.repeat(30)
const texts = fc.string({ unit: fc.constantFrom('a', ' ', '漢', '😀', '\x1b', '\n', '\x9b', 'é'), maxLength: 40 })

test('any text is painted at exactly its width, with nothing that a terminal would obey', () => {
  const property = fc.property(fc.array(texts, { maxLength: 3 }), fc.nat(50), (line, width) => {
    const painted = paint(line, width)
    assert.is(stringWidth(painted), width)
    assert.not.match(painted, /\p{Cc}/u)
  })
  fc.assert(property, SEED)
})

test('wrapping loses nothing but spaces', () => {
  const words = fc.string({ unit: fc.constantFrom('a', 'b', ' ', '漢'), maxLength: 80 })
  const property = fc.property(words, fc.integer({ min: 2, max: 30 }), (text, width) => {
    const lines = wrap(text, width)
    assert.is(lines.join('').replaceAll(' ', ''), text.replaceAll(' ', ''))
    for (const line of lines) assert.ok(stringWidth(line) <= width)
  })
  fc.assert(property, SEED)
})

test('progress is never rounded up to done, nor a failure down to none', () => {
  assert.is(formatPercent({ total: 1_000_000, pending: 1 }), '99%')
  assert.is(plainText(progressBar({ total: 1_000_000, pending: 1, failed: 0 }, 5)), '████░')
  assert.is(plainText(progressBar({ total: 1_000_000, pending: 0, failed: 1 }, 5)), '████✗')
})

test('a chart shows the latest values, scaled from zero', () => {
  assert.equal(barChart([99, 2, 4, 8], { width: 3, height: 1 }, 'accent').map(plainText), ['▂▄█'])
  assert.equal(barChart([2, 8], { width: 3, height: 2 }, 'accent').map(plainText), ['  █', '▁▄█'])
})

test('the map has a cell for each page while they fit', () => {
  const { work } = sampleBatch({ pages: 6, done: 3, running: 1, failedPages: [1] }).status
  assert.equal(pageMap(work, { width: 20, height: 2 }).lines.map(plainText), ['■ ✗ ■ ◆ □ □ '])
})

test('the map fits any count, and never hides a failed page', () => {
  const counts = [fc.integer({ min: 1, max: 50_000 }), fc.nat(), fc.integer({ min: 1, max: 90 })] as const
  const property = fc.property(...counts, (pages, failed, width) => {
    const { work } = sampleBatch({ phase: 'Failed', pages, failedPages: [failed % pages] }).status
    const rows = pageMap(work, { width, height: 5 }).lines.map(plainText)
    assert.ok(rows.length <= 5 && rows.every((row) => row.length <= width))
    assert.is(rows.join('').split('✗').length, 2)
  })
  fc.assert(property, SEED)
})

test('every screen fills any terminal exactly', async () => {
  const troubled = { pages: 5000, running: 30, failedPages: [1], message: UNRULY, blocked: UNRULY }
  const samples = [
    { ...troubled, task: { subject: UNRULY } },
    { name: 'over', phase: 'Failed', failedPages: [2] },
  ]
  const screens = [
    await openScreen('dashboard', samples),
    await openScreen('dashboard', []),
    await openScreen('live', [samples[1]]),
  ]
  const overlays = [
    () => {},
    (shell) => shell.press('?'),
    (shell) => shell.press('c'),
    (shell) => shell.press('f'),
    (shell) => openPicker(shell, { title: 't', question: 'q', choices: [{ name: UNRULY }] }),
    (shell) => shell.open(formView({ fields: [{ label: 'l', text: UNRULY }], command: () => UNRULY })),
  ]
  for (const overlay of overlays) {
    screens.push(await openScreen('live', samples))
    overlay(screens.at(-1).shell)
  }
  const sizes = [fc.integer({ min: 12, max: 220 }), fc.integer({ min: 6, max: 60 })] as const
  const property = fc.property(fc.nat(screens.length - 1), ...sizes, (index, width, height) => {
    const painted = screens[index].shell
      .draw({ width, height })
      .map((blocks) => blocks.filter((one) => one.height).map(paintBlock))
    const rows = painted.flatMap((panes) => (panes[0] ?? []).map((_, row) => panes.map((pane) => pane[row]).join('')))
    assert.is(rows.length, height)
    for (const row of rows) assert.is(stringWidth(stripVTControlCharacters(row)), width)
  })
  try {
    fc.assert(property, { ...SEED, numRuns: 120 })
  } finally {
    for (const { shell } of screens) shell.back(0)
  }
})

test('the live view tells everything in words and shapes at 80x24', async () => {
  const blocked = '0/3 nodes are available'
  const { text } = await openScreen('live', [{ failedPages: [2], blocked, task: { throttled: true } }])
  const screen = text()
  for (const part of [
    'prod-eu › kueue-v1beta2',
    '! Blocked',
    `! Unschedulable: ${blocked}`,
    '67%  3,380/5,000',
    '▼ throttled',
    '› page-15  ▼ Slowed  170/200',
    '■ ■ ✗ ■',
    '✗ 1 Forbidden: admission webhook',
    'p pause  +/- cap  c cancel',
  ])
    assert.match(screen, part)
  assert.is(screen.split('\n').length, 24)
})

test('at 40x10 it still has the context, the progress, the failures and the way out', async () => {
  const { text } = await openScreen('live', [{ failedPages: [2] }])
  assert.match(text(40, 10), /prod-eu[\s\S]*67%[\s\S]*Forbidden[\s\S]*page-15[\s\S]*\? help {2}q detach$/)
})

test('the dashboard puts unfinished batches first, and counts the slots of all', async () => {
  const { text } = await openScreen('dashboard', [
    { name: 'one' },
    { name: 'two', running: 3 },
    { name: 'zed', phase: 'Succeeded' },
  ])
  assert.match(text(), /7\/50[\s\S]*● Running 2[\s\S]*› two[\s\S]*one[\s\S]*zed +✓ Succeeded/)
})

test('a lost connection is shown until it is back', async () => {
  const { text, cache } = await openScreen('live', [{}])
  cache.update({ type: 'connection', lost: new Error('connection refused') })
  assert.match(text(), /Connection lost[\s\S]*refused/)
  cache.update({ type: 'connection', lost: undefined })
  assert.not.match(text(), 'Connection lost')
})

test.run()
