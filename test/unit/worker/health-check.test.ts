import assert from 'node:assert/strict'
import { suite } from 'uvu'
import { CONFIG_MAPS } from '../../../src/api/resources.ts'
import { ApiError } from '../../../src/kube/errors.ts'
import { computeDigest, pack } from '../../../src/records/codec.ts'
import { openPage } from '../../../src/records/page.ts'
import { putPlanRecord } from '../../../src/records/plan.ts'
import { memoryBlobStore } from '../../../src/store/blob-store.ts'
import { localStore } from '../../../src/store/local-store.ts'
import { checkHealth } from '../../../src/worker/health-check.ts'

const test = suite('the health check')

const batch = { namespace: 'concur', name: 'a', uid: 'uid' }

/** Checks target 22 of 40, which are named by position and stored in parts of 10 and pages of 5. */
async function check(fails, namespaceAt = (_position) => 'shop') {
  const store = localStore(memoryBlobStore())
  const rows = Array.from({ length: 40 }, (_, position) => [0, namespaceAt(position), String(position), 'uid', '1'])
  const parts = []
  for (let start = 0; start < rows.length; start += 10) {
    const data = pack(rows.slice(start, start + 10))
    await putPlanRecord(store, batch, data)
    parts.push({ targets: 10, digest: computeDigest(data) })
  }
  const header = { resources: [CONFIG_MAPS], parts, pages: [[5, 8]] }
  const targets = await openPage(store, batch, header, 4)
  const tried = []
  async function send({ method, path, query }) {
    const name = path.split('/').at(-1)
    if (!method) throw new ApiError({ code: 404, reason: 'NotFound', message: 'not found', details: { name } })
    assert.equal(query.dryRun, 'All')
    tried.push(Number(name))
    if (fails(Number(name))) throw new ApiError({ code: 500, reason: 'InternalError', message: 'broken' })
  }
  const worker = { store, attempt: { batch }, header, targets, spec: { action: { label: { set: { a: 'b' } } } } }
  return { evidence: await checkHealth(worker, { send }, await targets.at(2), 2), tried }
}

test('one healthy neighbour is enough', async () => {
  assert.deepEqual(await check(() => false), { evidence: 'dryRun', tried: [21] })
})

test('a run of broken targets is not an outage', async () => {
  assert.equal((await check((position) => Math.abs(position - 22) <= 2)).evidence, 'dryRun')
  assert.equal((await check((position) => Math.abs(position - 22) <= 10)).evidence, 'dryRun')
})

test('it is an outage when the far neighbours fail too', async () => {
  assert.deepEqual(await check(() => true), { evidence: undefined, tried: [21, 23, 20, 24, 18, 26, 6, 38] })
})

test("another namespace says nothing about this namespace's webhooks", async () => {
  const isNear = (position) => Math.abs(position - 22) <= 2
  const { evidence } = await check(isNear, (position) => (isNear(position) ? 'shop' : 'other'))
  assert.equal(evidence, undefined)
})

test.run()
