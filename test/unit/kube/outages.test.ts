import assert from 'node:assert/strict'
import { once } from 'node:events'
import { suite } from 'uvu'
import { status, withServer } from './fake-server.ts'

const test = suite('the time of the last outage')
const realNow = Date.now
let now = 0
test.before.each(() => {
  now = 1000
  Date.now = () => now
})
test.after(() => {
  Date.now = realNow
})

const get = (kube, path = '/') => kube.send({ path, retries: 0 }).catch(() => {})

/** Ends the client's one connection, and waits until the client has seen that. */
async function closeConnection(kube, close) {
  const { agent } = await kube.upgrade(async ({ options }) => options)
  const [socket] = [...Object.values(agent.freeSockets), ...Object.values(agent.sockets)].flat()
  const closed = once(socket, 'close')
  close(socket)
  await closed
}

test('answers and refusals are no outage, but a server error and a cut request are', () =>
  withServer(
    ({ path, socket }) => (path === '/cut' ? void socket.destroy() : status(Number(path.slice(1)))),
    async (kube) => {
      for (const code of [200, 403, 404, 429]) await get(kube, `/${code}`)
      assert.equal(kube.lastOutageAt, -Infinity)
      for (const path of ['/503', '/cut']) {
        now += 1
        await get(kube, path)
        assert.equal(kube.lastOutageAt, now)
      }
    },
  ))

test('a connection that the server cuts between two requests counts from the next answer', () =>
  withServer(
    () => ({}),
    async (kube, requests) => {
      await get(kube)
      await closeConnection(kube, () => requests[0].socket.destroy())
      now = 1500
      await get(kube)
      now = 2000
      await get(kube)
      assert.deepEqual([kube.lastOutageAt, requests.length], [1500, 3])
    },
  ))

test('with no connection open, a restart cannot be ruled out, unless the time was too short', () =>
  withServer(
    () => ({}),
    async (kube) => {
      await get(kube)
      for (const [idleMs, expected] of [
        [10, -Infinity],
        [60_000, 61_010],
      ]) {
        await closeConnection(kube, (socket) => socket.destroy())
        now += idleMs
        await get(kube)
        assert.equal(kube.lastOutageAt, expected)
      }
    },
  ))

test('a server that closes each connection after its answer is not restarting', () =>
  withServer(
    (_, response) => response.setHeader('connection', 'close') && {},
    async (kube) => {
      for (; now < 20_000; now += 5000) await get(kube)
      assert.equal(kube.lastOutageAt, -Infinity)
    },
  ))

test.run()
