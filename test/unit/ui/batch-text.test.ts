import assert from 'node:assert/strict'
import { suite } from 'uvu'
import { commandsFor } from '../../../src/ui/commands.ts'
import { eventPrinter } from '../../../src/ui/plain.ts'
import { dryRunLines, resultLines } from '../../../src/ui/result-text.ts'
import { listRows, statusLines } from '../../../src/ui/status-text.ts'
import { sampleBatch, sampleSession } from './samples.ts'

const test = suite("a batch's text")

test('a row of the list stays narrow, however many types the batch has', () => {
  const batch = sampleBatch()
  const action = (resources) => {
    batch.spec.targets = { resources }
    return listRows([batch], { now: Date.now(), withNamespace: false })[1][1]
  }

  assert.match(action(['deploy', 'sts', 'ds']), / deploy,sts,ds$/)
  assert.match(action(Array(30).fill('widgets.things.example.com')), /^\w+ widgets.things.example.com \+29 more$/)
  assert.ok(action(['w'.repeat(300)]).length <= 48)
})

test("the server's warnings are in the dry run, the status, and every ending", async () => {
  const { session } = await sampleSession([])
  const batch = sampleBatch()
  batch.status.warnings = [{ reason: 'Warning', message: 'v1 is deprecated', count: 3, examples: ['a/b'] }]
  const endings = ['ended', 'paused', 'timeout'].map((ending) =>
    resultLines({ ending, batch }, commandsFor(session, ''), session),
  )

  for (const lines of [dryRunLines(batch, []), statusLines(batch, Date.now()), ...endings])
    assert.match(lines.join('\n'), /^Warning from the server, for 3 objects: v1 is deprecated\n +a\/b, \.\.\.$/m)
})

test('undo is offered where a wait failed, though no target counts as changed', async () => {
  const { session } = await sampleSession([])
  const batch = sampleBatch({ phase: 'Failed', failedPages: [0] })
  batch.spec.action = { patch: { type: 'merge', patch: '{}' } }
  batch.status.targets.changed = 0
  const text = (waiting) => {
    const result = { ending: 'ended', batch: { ...batch, spec: { ...batch.spec, waiting } } }
    return resultLines(result, commandsFor(session, ''), session).join('\n')
  }

  assert.match(text({ wait: true }), /To undo it/)
  assert.doesNotMatch(text(undefined), /To undo it/)
})

test('undo is not offered again for a batch that has been undone', async () => {
  const { session } = await sampleSession([])
  const batch = sampleBatch({ phase: 'Failed', failedPages: [0] })
  batch.spec.action = { patch: { type: 'merge', patch: '{}' } }
  const offersUndo = () =>
    resultLines({ ending: 'ended', batch }, commandsFor(session, ''), session).some((line) => /^To undo/.test(line))

  assert.ok(offersUndo())
  batch.status.undoneBy = [{ name: 'back' }]
  assert.ok(!offersUndo())
})

test('plain lines name each stalled object once', () => {
  const lines = []
  const print = eventPrinter((line) => lines.push(line))
  const batch = sampleBatch({ running: 2, task: { awaiting: true } })
  const stall = (index, subject) => {
    const blocked = { reason: 'ErrImagePull', message: `${subject}: no such image` }
    Object.assign(batch.status.work.tasks[index], { subject, blocked })
    if (index === 0) batch.status.conditions.push({ type: 'Blocked', status: 'True', ...blocked })
    for (let tick = 0; tick < 3; tick++) print({ type: 'progress', batch })
  }

  stall(0, 'shop/web')
  stall(1, 'shop/api')

  assert.deepEqual(
    lines.filter((line) => line.startsWith('Blocked')),
    ['Blocked: ErrImagePull: shop/web: no such image', 'Blocked: ErrImagePull: shop/api: no such image'],
  )
})

test('a batch whose worker lacks a permission says that resume grants it, unless it brought its own', () => {
  const batch = sampleBatch({ running: 1 })
  const message = 'configmaps "plan" is forbidden: User "worker" cannot get resource "configmaps"'
  batch.status.conditions.push({ type: 'Blocked', status: 'True', reason: 'WorkerFailed', message })
  const text = (plan) => statusLines({ ...batch, spec: { ...batch.spec, plan } }, Date.now()).join('\n')

  assert.match(text({ digest: 'a', parts: 1 }), /"resume" grants them again/)
  assert.doesNotMatch(text(undefined), /grants them again/)
})

test('"No longer blocked" is said when the cause has cleared, and not when the blocked target has failed', () => {
  const linesAfter = (failures) => {
    const lines = []
    const print = eventPrinter((line) => lines.push(line))
    const batch = sampleBatch({ running: 2 })
    batch.status.conditions.push({ type: 'Blocked', status: 'True', reason: 'ErrImagePull', message: 'no such image' })
    print({ type: 'progress', batch })
    batch.status.conditions.pop()
    batch.status.targets.failed += failures
    print({ type: 'progress', batch })
    return lines
  }

  assert.deepEqual(
    [0, 1].map((failures) => linesAfter(failures).includes('No longer blocked')),
    [true, false],
  )
})

test.run()
