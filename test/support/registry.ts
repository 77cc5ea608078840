import { once } from 'node:events'
import { type AddressInfo, createServer } from 'node:net'
import { dirname } from 'node:path'
import { onCleanup } from './cleanup.ts'
import { cluster } from './cluster.ts'
import { eventually } from './eventually.ts'
import { tempDir, tempFile } from './names.ts'
import { PASSWORD, PASSWORD_HASH } from './password.ts'
import { start } from './process.ts'

/** Runs a real registry until cleanup. It demands a login, which `dockerConfig` holds and `env` gives to crane. */
export async function startRegistry() {
  const probe = createServer().listen(0, '127.0.0.1')
  await once(probe, 'listening')
  const { port } = probe.address() as AddressInfo
  await once(probe.close(), 'close')
  const config = {
    version: '0.1',
    log: { level: 'error', accesslog: { disabled: true } },
    storage: { filesystem: { rootdirectory: tempDir() } },
    http: { addr: `127.0.0.1:${port}` },
    auth: { htpasswd: { realm: 'test', path: tempFile('htpasswd', `user:${PASSWORD_HASH}\n`) } },
  }
  const program = (await cluster('docker-registry')).trim()
  const registry = start(program, ['serve', tempFile('config.yaml', JSON.stringify(config))])
  onCleanup(() => registry.kill('SIGKILL'))
  const host = `localhost:${port}`
  await eventually('the registry', async () => (await fetch(`http://127.0.0.1:${port}/v2/`)).status === 401)
  const dockerConfig = JSON.stringify({ auths: { [host]: { auth: btoa(`user:${PASSWORD}`) } } })
  return { host, dockerConfig, env: { DOCKER_CONFIG: dirname(tempFile('config.json', dockerConfig)) } }
}
