import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { exitPolicy } from '../../../src/ui/tui/exit-policy.ts'
import { parseKeys } from '../../../src/ui/tui/keys.ts'
import { openScreen } from './harness.ts'
import { sampleBatch } from './samples.ts'

const FAILED = { phase: 'Failed', failedPages: [1] } as const

test('keys that come together are taken one by one', () => {
  assert.equal(parseKeys('a+\t\x7f\r\x03', {}), ['a', '+', 'tab', 'backspace', 'enter', 'ctrl-c'])
})

test('quick presses of + and - all count, and the cap stays above 0', async () => {
  const { press, spec } = await openScreen('live', [{}])
  await press(...'+++-')
  assert.is((await spec()).maxParallel, 6)
  await press(...'-'.repeat(9))
  assert.is((await spec()).maxParallel, 1)
})

test('only y cancels: not Enter, and not a paste', async () => {
  const { press, spec } = await openScreen('live', [{}])
  await press('c', 'enter', 'y', 'paste-start', 'c', 'y', 'paste-end', 'c', 'paste-start', 'y', 'paste-end')
  assert.is((await spec()).cancelled, false)
  await press('c', 'y')
  assert.is((await spec()).cancelled, true)
})

test('r twice opens one round', async () => {
  const { press, spec } = await openScreen('live', [FAILED])
  await press('r', 'r')
  assert.is((await spec()).round, 2)
})

test('a change that is refused is shown', async () => {
  const { press, text, session } = await openScreen('live', [{}])
  session.store.steer = () => Promise.reject(new Error('forbidden for user "ci"'))
  await press('p')
  assert.match(text(), '✗ forbidden for user "ci"')
})

test('what is typed into the filter steers nothing', async () => {
  const { press, text, spec, shell } = await openScreen('dashboard', [{ name: 'pq-c' }, { name: 'zed' }])
  await press(...'/pq-c', 'enter')
  assert.not.match(text(), 'zed')
  assert.equal([(await spec()).paused, (await spec()).maxParallel, shell.left.aborted], [false, 4, false])
  await press('enter')
  assert.match(text(), 'batches › pq-c')
  await press('esc', 'esc')
  assert.match(text(), 'zed')
})

test('a batch that appears above does not take the cursor', async () => {
  const { press, text, spec, cache } = await openScreen('dashboard', [{ name: 'mine' }])
  text()
  const newer = sampleBatch({ name: 'theirs' })
  newer.metadata.creationTimestamp = '2999-01-01T00:00:00Z'
  cache.update({ type: 'progress', batch: newer })
  await press('p')
  assert.match(text(), /theirs[\s\S]*› mine/)
  assert.is((await spec('mine')).paused, true)
})

test('? opens the help and closes it again, even for a batch named "help"', async () => {
  const { press, text } = await openScreen('live', [{ name: 'help' }])
  await press('?')
  assert.match(text(), 'Show this help')
  await press('?')
  assert.match(text(), 'Slots')
})

async function openLiveView(sample, { keys = [], timeoutMs = undefined, lingerMs = 0 } = {}) {
  const screen = await openScreen('live', [sample])
  await screen.press(...keys)
  const attachment = {
    session: screen.session,
    batch: screen.batches[0],
    signal: new AbortController().signal,
    timeoutMs,
  }
  return { ...screen, result: exitPolicy(attachment, screen.shell, screen.cache, lingerMs).run() }
}

const isOpen = (result) => Promise.race([result.then(() => false), new Promise((yes) => setTimeout(yes, 600, true))])

test('a success closes the view, whoever is there', async () => {
  const { result } = await openLiveView({ phase: 'Succeeded' }, { keys: ['j'], lingerMs: 1e9 })
  assert.is((await result).ending, 'ended')
})

test("a failure closes it for a script, whose input's end is no key", async () => {
  const { result } = await openLiveView(FAILED, { keys: ['ctrl-d'] })
  assert.is((await result).ending, 'ended')
})

test('a failure keeps it open for a person, and q then gives the result', async () => {
  const { result, press } = await openLiveView(FAILED, { keys: ['j'] })
  assert.ok(await isOpen(result))
  await press('q')
  assert.is((await result).ending, 'ended')
})

test('after a retry it follows the new round', async () => {
  const { result, press, session } = await openLiveView(FAILED, { keys: ['j'] })
  await press('r')
  assert.ok(await isOpen(result))
  const { metadata } = await session.store.getBatch('concur', 'kueue-v1beta2')
  await session.store.writeStatus(metadata, { ...sampleBatch({ phase: 'Succeeded' }).status, observedGeneration: 2 })
  assert.is((await result).batch.status.phase, 'Succeeded')
})

test('a pause keeps it open, until --timeout', async () => {
  const open = await openLiveView({ phase: 'Paused', done: 3 })
  assert.ok(await isOpen(open.result))
  await open.press('ctrl-c')
  assert.is((await open.result).ending, 'interrupted')
  assert.is((await (await openLiveView({ phase: 'Paused', done: 3 }, { timeoutMs: 1 })).result).ending, 'timeout')
})

test('a change just before q is not lost', async () => {
  const { result, shell, session, spec } = await openLiveView({})
  const { steer } = session.store
  session.store.steer = (...change) => new Promise((go) => setTimeout(go, 50)).then(() => steer(...change))
  shell.press('p')
  shell.press('q')
  assert.is((await result).ending, 'detached')
  assert.is((await spec()).paused, true)
})

test.run()
