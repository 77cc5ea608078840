import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { gzipSync } from 'node:zlib'
import { pack } from 'tar-stream'
import { completerPath, licensesPath, programFiles } from '../lib/bundle.ts'
import { root } from '../lib/files.ts'

export const SYSTEMS = ['linux', 'darwin', 'windows']

/** The plugin is JavaScript, so one archive serves every processor. The same files always give the same bytes. */
export async function archiveFor(system: string): Promise<Buffer> {
  const tar = pack()
  const add = (name: string, content: Buffer | string, mode = 0o644): unknown =>
    tar.entry({ name, mode, mtime: new Date(0) }, content)
  const launcher = (extension: string): string => readFileSync(join(root, `hack/release/launcher.${extension}`), 'utf8')

  if (system === 'windows') {
    add('kubectl-concur.cmd', launcher('cmd').replace(/\r?\n/g, '\r\n'))
  } else {
    add('kubectl-concur', launcher('sh'), 0o755)
    add('kubectl_complete-concur', readFileSync(completerPath), 0o755)
  }
  for (const [name, content] of Object.entries(programFiles('plugin', 'concur.mjs'))) add(`lib/${name}`, content)
  add('LICENSE', readFileSync(join(root, 'LICENSE')))
  add('THIRD_PARTY_LICENSES', readFileSync(licensesPath))
  tar.finalize()
  return gzipSync(await buffer(tar), { level: 9 })
}
