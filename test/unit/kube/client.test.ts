import { gzipSync } from 'node:zlib'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { isGone, isNotFound, isTransient } from '../../../src/kube/errors.ts'
import { isCollectionPath, resourcePath } from '../../../src/kube/paths.ts'
import { errorFromResponse } from '../../../src/kube/status.ts'
import { backoffMs } from '../../../src/kube/waiting.ts'
import { rejection, status, withServer } from './fake-server.ts'

const path = '/api/v1/namespaces/a/secrets/b'

test('requests share a connection, and writes name their manager', () =>
  withServer(
    () => ({}),
    async (kube, requests) => {
      await kube.request({ method: 'PATCH', path, body: '{"n":9007199254740993}', query: { a: 'x&y z', b: undefined } })
      await kube.request({ method: 'DELETE', path, body: { note: 'é' } })
      assert.equal(requests[0].query, { fieldManager: 'concur', a: 'x&y z' })
      assert.is(requests[0].body, '{"n":9007199254740993}')
      assert.is(requests[1].body, '{"note":"é"}')
      assert.match(requests[0].headers['user-agent'], /^concur/)
      assert.is(requests[0].socket, requests[1].socket)
    },
  ))

test('only transient errors are retried', () =>
  withServer(
    (_, __, count) => status(count === 1 ? 503 : 422),
    async (kube, requests) => {
      assert.is((await rejection(kube.request({ path }))).code, 422)
      assert.is(requests.length, 2)
    },
  ))

test('with no retries, a write cut on a reused connection is sent once', () =>
  withServer(
    ({ method, socket }) => (method === 'GET' ? {} : void socket.destroy()),
    async (kube, requests) => {
      await kube.request({ path })
      const error = await rejection(kube.request({ method: 'POST', path, body: {}, retries: 0 }))
      assert.equal([error.code, error.reason, isTransient(error), requests.length], [0, 'Network', true, 2])
    },
  ))

test('half an answer is no answer, whether it is cut or stalls', () =>
  withServer(
    ({ query, socket }, response) => void response.write('{"items":[', () => query.cut && socket.destroy()),
    async (kube) => {
      assert.is((await rejection(kube.send({ path, query: { cut: 1 }, retries: 0 }))).reason, 'Network')
      assert.is((await rejection(kube.send({ path, timeoutMs: 50, retries: 0 }))).reason, 'Timeout')
    },
  ))

test('an abort rejects with its reason, and closing ends what is in flight', () =>
  withServer(
    () => undefined,
    async (kube) => {
      const controller = new AbortController()
      const aborted = rejection(kube.send({ path, signal: controller.signal }))
      const closed = rejection(kube.send({ path }))
      setTimeout(() => controller.abort('enough'), 10)
      assert.is(await aborted, 'enough')
      kube.close()
      assert.is((await closed).reason, 'Closed')
    },
  ))

test('many requests that meet a 401 refresh the credential once', () => {
  let issued = 0
  return withServer(
    ({ headers }) => (headers.authorization === 'token-2' ? {} : status(401)),
    async (kube) => {
      await Promise.all(Array.from({ length: 20 }, () => kube.request({ path })))
      assert.is(issued, 2)
    },
    { credentials: async () => ({ authorization: `token-${++issued}` }) },
  )
})

test('a compressed answer is unpacked', () =>
  withServer(
    (_, response) => void response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync('{"a":1}')),
    async (kube, requests) => {
      assert.equal(await kube.request({ path }), { a: 1 })
      assert.is(requests[0].headers['accept-encoding'], 'gzip')
    },
    { compress: true },
  ))

test('a plain-text 429 keeps its words and its Retry-After, which is capped', () => {
  const error = errorFromResponse(429, 'Too many requests, please try again later.\n', '7')
  assert.equal([error.reason, error.message], ['TooManyRequests', 'Too many requests, please try again later.'])
  assert.is(backoffMs(1, error.retryAfterMs), 7000)
  assert.is(backoffMs(1, 86_400_000), 30_000)
})

test('a 404 means gone only when it names the object', () => {
  assert.ok(isGone(errorFromResponse(404, JSON.stringify(status(404, { details: { name: 'b' } })))))
  for (const text of ['404 page not found', JSON.stringify(status(404, { details: {} }))]) {
    assert.equal([isGone(errorFromResponse(404, text)), isNotFound(errorFromResponse(404, text))], [false, true])
  }
})

test('a name cannot change what a path addresses', () => {
  const secrets = { group: '', version: 'v1', plural: 'secrets' }
  assert.is(resourcePath(secrets, { namespace: 'a', name: 'b?c#d' }), '/api/v1/namespaces/a/secrets/b%3Fc%23d')
  for (const name of ['', '.', '..', 'a/b']) assert.throws(() => resourcePath(secrets, { name }), /cannot be a name/)
})

test('collections are told from objects', () => {
  const collections = ['/api/v1/namespaces', '/api/v1/namespaces/a/pods', '/apis/apps/v1/deployments']
  const objects = [
    '/api/v1/namespaces/a',
    '/api/v1/namespaces/a/status',
    '/api/v1/nodes/a',
    '/apis/g/v1/things/a',
    path,
  ]
  assert.equal([...collections, ...objects].filter(isCollectionPath), collections)
})

test.run()
