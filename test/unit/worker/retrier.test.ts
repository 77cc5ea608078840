import assert from 'node:assert/strict'
import { test } from 'uvu'
import { ApiError } from '../../../src/kube/errors.ts'
import { BatchWatch } from '../../../src/worker/batch-watch.ts'
import { Retrier } from '../../../src/worker/retrier.ts'

const cut = new ApiError({ code: 0, reason: 'Network', message: 'connection cut' })
const forbidden = new ApiError({ code: 403, reason: 'Forbidden', message: 'clusterrole not found' })

/** The outcome of a target that is refused once, after the Batch's watch has reported these. */
async function refusedOnceAfter(troubles) {
  const { signal } = new AbortController()
  async function watchBatches({ onBatch, onSynced, onTrouble }) {
    onBatch({ metadata: { uid: 'uid' }, spec: {}, status: {} })
    onSynced()
    for (const trouble of troubles) onTrouble(trouble)
  }
  const watch = await BatchWatch.start({ watchBatches }, { uid: 'uid' }, signal)
  let tries = 0
  const work = async () => (++tries === 1 ? Promise.reject(forbidden) : 'changed')
  return new Retrier({}, watch, signal).run({ work }).catch(({ reason }) => reason)
}

test('a 403 just after a restart of the API server fails no target, even if only the watch met the outage', async () => {
  for (const troubles of [[cut], [cut, forbidden], [cut, undefined]])
    assert.equal(await refusedOnceAfter(troubles), 'changed')
})

test('with no outage, a 403 fails its target at once', async () => {
  for (const troubles of [[], [undefined], [forbidden]]) assert.equal(await refusedOnceAfter(troubles), 'Forbidden')
})

test.run()
