import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { connect } from '../../../src/kube/connect.ts'
import { tokenFromFile } from '../../../src/kube/credentials.ts'
import { ConfigError } from '../../../src/kube/errors.ts'
import { execPlugin } from '../../../src/kube/exec-plugin.ts'
import { podAccess } from '../../../src/kube/in-cluster.ts'
import { oidcProvider } from '../../../src/kube/oidc.ts'
import { proxyFor } from '../../../src/kube/proxy.ts'
import { rejection } from './fake-server.ts'

const folder = mkdtempSync(join(tmpdir(), 'concur-connect-'))
const env = { HOME: folder }
test.after(() => rmSync(folder, { recursive: true }))

function save(name, content) {
  writeFileSync(join(folder, name), content)
  return join(folder, name)
}

const config = (user = '{}', cluster = '') => `# a comment
current-context: 2024-01-01
contexts: [{name: 2024-01-01, context: {cluster: c, user: u, namespace: team}}]
clusters: [{name: c, cluster: {server: "https://cluster.test/prefix/", ${cluster}}}]
users: [{name: u, user: ${user}}]
`

test('a kubeconfig is read as editors save it', async () => {
  const windows = `\ufeff${config().replaceAll('\n', '\r\n')}`
  for (const content of [config(), `---\n${config()}---\n`, windows, Buffer.from(windows, 'utf16le')]) {
    const kube = await connect({ kubeconfig: save('config', content) }, env)
    assert.equal([kube.server, kube.context, kube.namespace], ['https://cluster.test/prefix', '2024-01-01', 'team'])
  }
})

test('a kubeconfig is read as kubectl reads it', async () => {
  const context = async (content) => (await connect({ kubeconfig: save('config', content) }, env)).context
  assert.is(await context(config().replaceAll('2024-01-01', 'e2')), 'e2')
  assert.is(await context(`current-context: repeated\n${config()}`), '2024-01-01')
  assert.is(await context(`${config()}---\nignored: [`), '2024-01-01')
  assert.is(await context(Buffer.from(`# é\n${config()}`, 'latin1')), '2024-01-01')
  const merged = config().replace('namespace: team', 'namespace: team, <<: {namespace: merged}')
  assert.is((await connect({ kubeconfig: save('config', merged) }, env)).namespace, 'merged')
})

for (const [content, flags, message] of [
  ['', {}, /no cluster is chosen/],
  ['users:\n- token: "s3cret\n x: [', {}, /kubeconfig .*config:2:10: invalid YAML/],
  ['clusters: 3', {}, /clusters: .*expected array/],
  ['users: [{name: a}, {name: a}]', {}, /"a" twice/],
  [config().replace('cluster: c,', 'cluster: other,'), {}, /no server for the cluster "other"/],
  [config(), { kubeconfig: join(folder, 'missing') }, /cannot load the kubeconfig .*missing/],
  [config(), { context: 'prod' }, /context "prod" is not in the kubeconfig, which has: 2024-01-01/],
  [config(), { user: 'x' }, /user "x" is not in/],
  [config(), { server: 'ftp://x' }, /not a URL/],
  [config(), { asGroup: ['g'] }, /add --as/],
  [config(), { token: 's3cret\nmore' }, /characters that no token has/],
  [config('{}', 'certificate-authority-data: czNjcmV0'), {}, /not in PEM format/],
  [config('{}', 'proxy-url: "ftp://me:s3cret@proxy.test"'), {}, /proxy-url must be/],
  [config('{auth-provider: {name: gcp}}'), {}, /exec plugin/],
]) {
  test(`refused without showing a secret: ${message.source}`, async () => {
    const error = await rejection(connect({ kubeconfig: save('config', content), ...flags }, env))
    assert.instance(error, ConfigError)
    assert.match(error.message, message)
    assert.not.match(error.message, 's3cret')
  })
}

test('a pod is known by its environment and its token', () => {
  const inPod = { KUBERNETES_SERVICE_HOST: 'fd00::1', KUBERNETES_SERVICE_PORT: '443' }
  assert.is(podAccess(inPod, folder), undefined)
  save('token', 'a')
  save('namespace', 'team\n')
  const { server, namespace } = podAccess(inPod, folder)
  assert.equal([server, namespace, podAccess({}, folder)], ['https://[fd00::1]:443', 'team', undefined])
})

test('a token file is read again, and its last token outlives it', () => {
  const read = tokenFromFile(save('rotating', 'one\r\n'))
  assert.is(read().authorization, 'Bearer one')
  save('rotating', 'two')
  assert.is(read().authorization, 'Bearer two')
  rmSync(join(folder, 'rotating'))
  assert.is(read().authorization, 'Bearer two')
})

test('an exec plugin that fails is explained', async () => {
  for (const [exec, message] of [
    [{ command: join(folder, 'absent'), installHint: 'Get it from us.' }, /not installed. Get it from us.$/],
    [{ command: 'sh', args: ['-c', 'exit 3'] }, /exited with code 3$/],
    [{ command: 'sh', args: ['-c', 'echo s3cret'] }, /not an ExecCredential in JSON or YAML$/],
  ]) {
    const run = execPlugin(
      { apiVersion: 'client.authentication.k8s.io/v1', ...exec },
      { cluster: {}, env: process.env },
    )
    assert.match((await rejection(run())).message, message)
  }
})

test('an OIDC token is used while it lasts', async () => {
  const jwt = (exp) => `e30.${Buffer.from(JSON.stringify({ exp })).toString('base64url')}.x`
  const origin = { file: save('oidc', config()), name: 'u' }
  assert.is((await oidcProvider({ 'id-token': jwt(2 ** 32) }, origin, env)()).authorization, `Bearer ${jwt(2 ** 32)}`)
  assert.match((await rejection(oidcProvider({ 'id-token': jwt(1) }, origin, env)())).message, /Log in again/)
  assert.is(readFileSync(origin.file, 'utf8'), config())
})

for (const [server, NO_PROXY, proxied] of [
  ['api.corp.test', '', true],
  ['localhost:6443', '', false],
  ['127.0.0.2', '', false],
  ['api.corp.test', '*', false],
  ['api.corp.test', 'other, CORP.test', false],
  ['api.mycorp.test', 'corp.test', true],
  ['corp.test', '.corp.test', true],
  ['api.corp.test', '*.corp.test', false],
  ['api.corp.test', 'corp.test:443', false],
  ['api.corp.test:6443', 'corp.test:443', true],
  ['192.0.2.7', '192.0.2.0/24', false],
  ['192.0.2.7', '192.0.2.8,2.7,192.0.2.0/99', true],
  ['[2001:db8::1]', '2001:db8::1', false],
]) {
  test(`${server} with NO_PROXY=${NO_PROXY} is ${proxied ? 'proxied' : 'direct'}`, () => {
    const proxy = proxyFor(new URL(`https://${server}`), undefined, { https_proxy: 'proxy.test:3128', NO_PROXY })
    assert.is(proxy?.href, proxied ? 'http://proxy.test:3128/' : undefined)
  })
}

test.run()
