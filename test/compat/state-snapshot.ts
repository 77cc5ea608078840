import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { hostname } from 'node:os'
import { dirname, join } from 'node:path'
import { gunzipSync, gzipSync } from 'node:zlib'
import { api } from '../support/api.ts'

export interface StateSnapshot {
  /** The UID of kube-system, by which a batch knows its cluster. */
  cluster: string
  /** Each file's bytes in base64, by its path in the state folder. */
  files: Record<string, string>
}

const clusterUid = async (): Promise<string> => (await api.get('/api/v1/namespaces/kube-system')).metadata.uid

/** A lock of another host is never taken over, and the recording machine's name does not belong in a fixture. */
function withLockHost(path: string, data: Buffer, host: string): Buffer {
  return path.startsWith('locks/') ? Buffer.from(JSON.stringify({ ...JSON.parse(data.toString()), host })) : data
}

export async function readState(folder: string): Promise<StateSnapshot> {
  const paths = readdirSync(folder, { recursive: true, encoding: 'utf8' })
  const files = paths
    .filter((path) => !path.endsWith('.draft') && statSync(join(folder, path)).isFile())
    .sort()
    .map((path) => [path, withLockHost(path, readFileSync(join(folder, path)), '').toString('base64')])
  return { cluster: await clusterUid(), files: Object.fromEntries(files) }
}

/** Every byte is the release's own, but for the names of the host and the cluster, which no digest covers. */
export async function writeState(folder: string, { cluster, files }: StateSnapshot): Promise<void> {
  const uid = await clusterUid()
  for (const [path, content] of Object.entries(files)) {
    let data = withLockHost(path, Buffer.from(content, 'base64'), hostname())
    if (/^batches\/.*\/batch$/.test(path)) data = gzipSync(gunzipSync(data).toString().replaceAll(cluster, uid))
    mkdirSync(dirname(join(folder, path)), { recursive: true, mode: 0o700 })
    writeFileSync(join(folder, path), data, { mode: 0o600 })
  }
}
