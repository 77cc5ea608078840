import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { rejection, withServer } from './fake-server.ts'

const redirecting =
  (code, location) =>
  ({ path }, response) =>
    path === '/old' ? void response.writeHead(code, { location }).end('moved') : { path }

for (const [method, code] of [
  ['GET', 302],
  ['PATCH', 307],
  ['DELETE', 308],
]) {
  test(`a ${method} follows a ${code}, with its body`, () =>
    withServer(redirecting(code, '/new?dryRun=All'), async (kube, requests) => {
      assert.equal(await kube.request({ method, path: '/old', body: { a: 1 } }), { path: '/new' })
      const { method: sent, body, query } = requests[1]
      assert.equal([sent, body, query], [method, '{"a":1}', { dryRun: 'All' }])
    }))
}

for (const [method, code, location, why, sent] of [
  ['PATCH', 302, '/new', /would turn the PATCH into a GET/, 1],
  ['GET', 307, 'https://127.0.0.1/new?code=s3cret', /127.0.0.1\/new, which .* does not use http:/, 1],
  ['GET', 307, 'http://other.invalid/new', /another host/, 1],
  ['GET', 307, '/old', /redirect number 11/, 11],
]) {
  test(`a redirect is refused: ${why.source}`, () =>
    withServer(redirecting(code, location), async (kube, requests) => {
      assert.match((await rejection(kube.send({ method, path: '/old' }))).message, why)
      assert.is(requests.length, sent)
    }))
}

test.run()
