import assert from 'node:assert/strict'
import { suite } from 'uvu'
import { BatchWatch } from '../../../src/worker/batch-watch.ts'
import { awaitNextPage, wantsNextPage } from '../../../src/worker/hand-over.ts'
import { batch, ref, task, working } from '../engine/states.ts'

const test = suite("a worker's side of a hand-over")

const first = { batch: ref('a'), task: 'page-0', round: 1, attempt: 0 }
const waits = { action: { restart: { wait: true } } }

test('only a batch with many small pages asks for another, and only while some are left', () => {
  const asks = (spec, waiting = '1-9') => wantsNextPage(batch('a', { spec, work: { waiting } }), first)
  assert.deepEqual([asks(waits), asks({ maxPer: { namespace: 1 } })], [true, true])
  assert.deepEqual([asks({}), asks({ ...waits, split: 'namespace' }), asks(waits, '')], [false, false, false])
})

/** What a worker that has done page 0 makes of the Batch's next version. */
async function answerTo(change) {
  let publish = (_) => {}
  const store = {
    async watchBatches({ onBatch, onSynced }) {
      publish = onBatch
      onBatch(batch('a', { work: { tasks: [working('a', 0)] } }))
      onSynced()
    },
  }
  const watch = await BatchWatch.start(store, ref('a'), new AbortController().signal)
  const answer = awaitNextPage(watch, first, first)
  publish(batch('a', change))
  return answer
}

const handed = (page, origin) => task(page, { state: 'Starting', attempt: 2, origin })

test("takes the page that names its Job's origin, and no other Job's", async () => {
  const others = [handed(3, { task: 'page-1', attempt: 0 }), handed(4, { task: 'page-0', attempt: 1 })]
  const own = handed(5, { task: 'page-0', attempt: 0 })
  assert.deepEqual(await answerTo({ work: { tasks: [...others, own] } }), { ...first, task: 'page-5', attempt: 2 })
  assert.equal(await answerTo({ work: { tasks: others } }), undefined)
  assert.equal(await answerTo({ spec: { paused: true }, work: { tasks: [own] } }), undefined)
})

test.run()
