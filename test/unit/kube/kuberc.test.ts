import assert from 'node:assert/strict'
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { suite } from 'uvu'
import { execPlugin } from '../../../src/kube/exec-plugin.ts'
import { permitPlugin } from '../../../src/kube/kuberc.ts'

const test = suite("kuberc's policy on credential plugins")
const home = mkdtempSync(join(tmpdir(), 'concur-kuberc-'))
test.after(() => rmSync(home, { recursive: true }))

const API_VERSION = 'client.authentication.k8s.io/v1'
const HEAD = 'apiVersion: kubectl.config.k8s.io/v1beta1\nkind: Preference\n'

function save(name, content) {
  const path = join(home, name)
  mkdirSync(dirname(path), { recursive: true })
  writeFileSync(path, content, { mode: 0o755 })
  return path
}

const plugin = (token) => `#!/bin/sh\necho '${JSON.stringify({ apiVersion: API_VERSION, status: { token } })}'\n`
const [trusted, other] = [save('bin/login', plugin('trusted')), save('other/login', plugin('other'))]
const env = { HOME: join(home, 'nobody'), PATH: dirname(trusted) }
const allowing = (entries) => `${HEAD}credentialPluginPolicy: Allowlist\ncredentialPluginAllowlist: ${entries}\n`
const permit = (command, text) => permitPlugin(command, save('kuberc', text), env)

test('the flag comes first, then KUBERC, then the usual file', () => {
  const [deny, allow] = [save('.kube/kuberc', `${HEAD}credentialPluginPolicy: DenyAll`), save('allow', HEAD)]
  const check = (flag, more) => () => permitPlugin('login', flag, { ...env, HOME: home, ...more })
  for (const denied of [check(), check(deny, { KUBERC: allow })]) assert.throws(denied, /is DenyAll/)
  for (const more of [{ KUBERC: allow }, { KUBERC: 'off' }, { KUBECTL_KUBERC: 'false' }, env])
    assert.equal(check(undefined, more)(), 'login')
  assert.throws(check(allow, { KUBERC: 'off' }), /KUBERC=off/)
  assert.throws(check(join(home, 'missing')), /cannot read the kuberc/)
})

test('an entry allows the file that it stands for, by name or by path', () => {
  for (const entries of ['[{name: login}]', `[{name: x}, {command: ${trusted}}]`]) {
    for (const command of ['login', trusted]) assert.equal(permit(command, allowing(entries)), trusted)
    assert.throws(() => permit(other, allowing(entries)), /does not name it/)
  }
  assert.throws(() => permit('missing', allowing('[{name: missing}]')), /not installed/)
  assert.throws(() => permit('missing', allowing('[{name: gone}]')), /does not name it/)
})

test("the kubeconfig's own PATH does not choose another file", async () => {
  const exec = { apiVersion: API_VERSION, command: 'login', env: [{ name: 'PATH', value: dirname(other) }] }
  const source = execPlugin(exec, { cluster: {}, env, kuberc: save('kuberc', allowing('[{name: login}]')) })
  assert.equal((await source()).authorization, 'Bearer trusted')
})

test('a policy that cannot be understood allows nothing', () => {
  for (const text of [
    ...['[]', 'null', '[{}]', '[login]', '[{name: a, command: login}]', '[{name: login'].map(allowing),
    `${HEAD}credentialPluginPolicy: denyall`,
    `${HEAD}credentialPluginAllowlist: [{name: login}]`,
    'credentialPluginPolicy: DenyAll',
  ])
    assert.throws(() => permit('login', text), /kuberc/)
})

test('the first document of a known version counts, and a file with no policy allows all', () => {
  const future = `${HEAD.replace('v1beta1', 'v9')}credentialPluginPolicy: AllowAll\n---\n`
  assert.throws(() => permit('login', `${future}${HEAD}credentialPluginPolicy: DenyAll`), /is DenyAll/)
  for (const text of ['', 'aliases: [', `${HEAD}credentialPluginPolicy: AllowAll`])
    assert.equal(permit('login', text), 'login')
})

test.run()
