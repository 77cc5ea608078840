import assert from 'node:assert/strict'
import { gzipSync } from 'node:zlib'
import { test } from 'uvu'
import { listChunks } from '../../../src/kube/list.ts'
import { object, withServer } from './fake-server.ts'

const MIB = 2 ** 20

/** Lists objects of these sizes, and returns the bytes in each chunk. */
async function chunkBytes(sizes, { gzip = false, honoursLimit = true } = {}) {
  const all = sizes.map((size, index) => ({ ...object(String(index).padStart(5, '0')), data: 'x'.repeat(size) }))
  const handle = ({ query }, response) => {
    const from = Number(query.continue ?? 0)
    const to = honoursLimit ? from + Number(query.limit) : all.length
    const text = JSON.stringify({
      metadata: { continue: to < all.length ? String(to) : '' },
      items: all.slice(from, to),
    })
    response.writeHead(200, gzip ? { 'content-encoding': 'gzip' } : {}).end(gzip ? gzipSync(text) : text)
  }
  const chunks = []
  await withServer(handle, async (kube) => {
    for await (const { items } of listChunks(kube, { paths: ['/api/v1/things'] })) chunks.push(items)
  })
  assert.deepEqual(
    chunks.flat().map(({ metadata }) => metadata.name),
    all.map(({ metadata }) => metadata.name),
  )
  return chunks.map((items) => JSON.stringify(items).length)
}

for (const gzip of [false, true]) {
  test(`a chunk stays small where large objects follow small ones${gzip ? ', in gzip too' : ''}`, async () => {
    const sizes = [...Array(800).fill(10), ...Array(40).fill(500_000), ...Array(2000).fill(10)]
    const chunks = await chunkBytes(sizes, { gzip })
    assert.ok(Math.max(...chunks) <= 6 * MIB)
    assert.ok(chunks.length < 40, 'the limit grows again after the large objects')
  })
}

test('what cannot be split is still listed', async () => {
  await chunkBytes([10, 7 * MIB, 10])
  await chunkBytes([4 * MIB, 4 * MIB], { honoursLimit: false })
})

test.run()
