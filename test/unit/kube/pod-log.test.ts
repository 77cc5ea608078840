import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { LogCut, readPodLog } from '../../../src/kube/pod-log.ts'
import { rejection, status, withServer } from './fake-server.ts'

// Two lines share a timestamp, and one is out of order across a second.
const LINES = ['01.1 old', '05.1 a', '05.2 same', '05.2 same', '06.0 é', '05.9 late', '06.1 ', '09.0 unfinished'].map(
  (line) => `2030-01-01T00:00:${line.replace(' ', '00000000Z ')}`,
)
const TEXTS = ['old', 'a', 'same', 'same', 'é', 'late', '', 'unfinished']
const reset = (response) => response.socket.end()
const endCleanly = (response) => response.end()

/** A kubelet behind a proxy, which ends the first stream with `cut` after so many bytes. */
function kubelet(bytes, cut, { deleted = false } = {}) {
  let streams = 0
  return ({ path, query }, response) => {
    const state = streams < 2 ? { running: {} } : { terminated: {} }
    if (path.endsWith('/pods'))
      return { items: deleted ? [] : [{ status: { containerStatuses: [{ name: 'c', state }] } }] }
    if (streams++ && deleted) return status(404)
    const since = Date.parse(query.sinceTime) || 0
    const lines = LINES.slice(-query.tailLines).filter((line) => Date.parse(line.split(' ')[0]) >= since)
    const body = Buffer.from(lines.join('\n'))
    if (streams > 1) return void response.end(body)
    response.flushHeaders()
    response.write(body.subarray(0, bytes), () => cut(response))
  }
}

async function read(server, options = {}) {
  const lines = []
  const log = { namespace: 'n', name: 'p', container: 'c', follow: true, signal: new AbortController().signal }
  await withServer(server, async (kube) => {
    for await (const line of readPodLog(kube, { ...log, ...options })) lines.push(line)
  })
  return lines
}

test('each line is read once, wherever and however the stream is cut', async () => {
  const cuts = Array.from({ length: Buffer.byteLength(LINES.join('\n')) / 7 }, (_, index) => index * 7)
  for (const [cut, options, expected] of [
    [reset, {}, TEXTS],
    [endCleanly, {}, TEXTS],
    [reset, { follow: false }, TEXTS],
    [reset, { tailLines: 6 }, TEXTS.slice(-6)],
  ]) {
    for (const lines of await Promise.all(cuts.map((bytes) => read(kubelet(bytes, cut), options))))
      assert.equal(lines, expected)
  }
})

test('a deleted pod is an error only if its stream was cut', async () => {
  assert.equal(await read(kubelet(1000, endCleanly, { deleted: true })), TEXTS)
  assert.instance(await rejection(read(kubelet(100, reset, { deleted: true }))), LogCut)
})

test.run()
