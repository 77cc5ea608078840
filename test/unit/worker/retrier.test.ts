import assert from 'node:assert/strict'
import { test } from 'uvu'
import { ApiError } from '../../../src/kube/errors.ts'
import { Retrier } from '../../../src/worker/retrier.ts'

const forbidden = new ApiError({ code: 403, reason: 'Forbidden', message: 'clusterrole not found' })
const realNow = Date.now
test.after.each(() => {
  Date.now = realNow
})

const outcomeOf = (kube, work) =>
  new Retrier({}, kube, new AbortController().signal).run({ work }).catch(({ reason }) => reason)

test('a 403 is tried again only just after an outage', async () => {
  for (const [agoMs, outcome] of [
    [0, 'changed'],
    [16_000, 'Forbidden'],
    [Infinity, 'Forbidden'],
  ]) {
    let tries = 0
    const work = async () => (++tries === 1 ? Promise.reject(forbidden) : 'changed')
    assert.equal(await outcomeOf({ lastOutageAt: Date.now() - agoMs }, work), outcome)
  }
})

test('a 403 fails its target in the end, even if every connection is cut', async () => {
  let now = 0
  Date.now = () => now
  const kube = {}
  function work() {
    now += 20_000
    kube.lastOutageAt = now
    return Promise.reject(forbidden)
  }
  assert.deepEqual([await outcomeOf(kube, work), now], ['Forbidden', 60_000])
})

test.run()
