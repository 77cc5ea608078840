import assert from 'node:assert/strict'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { suite } from 'uvu'
import { checkQueries } from '../../../src/gates/prometheus.ts'
import { readGates } from '../../../src/gates/read.ts'
import { refusal } from '../text/refusal.ts'

const test = suite('a gate on a query')

const TOKEN = { 'concur.prometheus-token': 'hunter2-token\n' }
const success = (data, more) => JSON.stringify({ status: 'success', data, ...more })
const EMPTY = { resultType: 'vector', result: [] }
const answering = (code, body, headers?) => (_, response) => response.writeHead(code, headers).end(body)

const read = (handle, { input = TOKEN, timeoutMs = 60_000 } = {}) =>
  withServer(handle, (gates) => readGates(undefined, gates, input, { timeoutMs }))

async function withServer(handle, use) {
  const server = createServer(handle)
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const prometheus = `http://127.0.0.1:${server.address().port}/prefix`
  try {
    return await use({ promql: ['up{a="b&c"} + 1'], prometheus })
  } finally {
    server.close().closeAllConnections()
  }
}

test('it is open only for a whole result with no sample', async () => {
  const seen = []
  const quiet = ({ url, headers }, response) => {
    const { pathname, searchParams } = new URL(url, 'http://host')
    seen.push([pathname, searchParams.get('query'), headers.authorization])
    response.end(success(EMPTY, { warnings: ['PromQL info: metric might not be a counter'] }))
  }
  assert.equal(await read(quiet), undefined)
  assert.equal(await read(quiet, { input: { 'concur.prometheus-basic-auth': 'me:pw' } }), undefined)
  assert.deepEqual(seen, [
    ['/prefix/api/v1/query', 'up{a="b&c"} + 1', 'Bearer hunter2-token'],
    ['/prefix/api/v1/query', 'up{a="b&c"} + 1', `Basic ${btoa('me:pw')}`],
  ])
})

test('any other answer closes it, with a cause that is short, harmless and shows no token', async () => {
  const firing = { resultType: 'vector', result: [{ metric: { __name__: 'ALERTS', alertname: 'Down\x1b[2J' } }] }
  const cases = [
    [answering(200, success(firing)), /returns 1 sample, the first ALERTS\{alertname="Down/],
    [answering(200, success({ resultType: 'scalar', result: [1, '0'] })), /returns a scalar/],
    [answering(200, success(EMPTY, { warnings: ['store eu is down'] })), /may be incomplete: store eu is down/],
    [answering(200, success(EMPTY, { isPartial: true })), /may be incomplete: isPartial/],
    [answering(200, success({ resultType: 'vector' })), /not the result of a query/],
    [answering(200, success(EMPTY).slice(0, -1)), /not the result of a query/],
    [answering(200, '<html>Log in</html>'), /not the result of a query/],
    [answering(200, ''), /not the result of a query/],
    [answering(200, success(EMPTY) + ' '.repeat(2 ** 20)), /exceeds 1 MiB/],
    [answering(503, success(EMPTY)), /HTTP 503$/],
    [answering(302, '', { location: '/elsewhere' }), /HTTP 302$/],
    [answering(403, 'hunter2-token is wrong'), /HTTP 403$/],
    [
      answering(401, JSON.stringify({ status: 'error', error: `bad hunter2-token\n${'x'.repeat(9000)}` })),
      /401: bad <hidden>/,
    ],
    [({ socket }) => socket.destroy(), /cannot read Prometheus at http:.*socket hang up/],
  ]
  for (const [handle, pattern] of cases) {
    const cause = await read(handle)
    assert.match(cause, pattern)
    assert.doesNotMatch(cause, /hunter2|\p{Cc}/u)
    assert.ok(cause.length <= 500)
  }
})

test('planning refuses a query that could never open its gate, and sends no token over http', async () => {
  const check = (handle) => withServer(handle, (gates) => checkQueries(gates, TOKEN))
  const failing = (code, errorType) => answering(code, JSON.stringify({ status: 'error', errorType, error: 'why' }))
  await assert.rejects(check(failing(400, 'bad_data')), refusal(/Prometheus refuses the query "up.*: why/))
  await assert.rejects(check(answering(200, success({ resultType: 'scalar' }))), refusal(/returns a scalar/))

  const tokens = []
  const hangUp = ({ headers, socket }) => tokens.push(headers.authorization) && socket.destroy()
  for (const handle of [failing(503, 'timeout'), answering(400, 'no'), answering(200, success(EMPTY)), hangUp])
    await check(handle)
  assert.deepEqual(tokens, [undefined])
})

test('a missing metric closes it, unless the batch was approved without that check', async () => {
  const lacksAll = (more?) => (request, response) => {
    const result = request.url.includes('absent') ? [{ metric: {} }] : []
    response.end(success({ resultType: 'vector', result }, result.length ? more : {}))
  }
  const requiring = (handle, use) => withServer(handle, (gates) => use({ ...gates, requireMetrics: true }))
  const readOnce = (gates) => readGates(undefined, gates, {}, { timeoutMs: 60_000 })
  assert.match(await requiring(lacksAll(), readOnce), /has no metric up, which the query/)
  assert.equal(await read(lacksAll()), undefined)

  // A partial answer does not show that the metric is misspelt.
  assert.match(await requiring(lacksAll({ isPartial: true }), readOnce), /may be incomplete/)
  await requiring(lacksAll({ isPartial: true }), (gates) => checkQueries(gates, {}))
})

test('an answer that never starts, or never ends, closes it', async () => {
  for (const handle of [() => {}, (_, response) => response.write(success(EMPTY))])
    assert.match(await read(handle, { timeoutMs: 50 }), /no answer within/)
})

test.run()
