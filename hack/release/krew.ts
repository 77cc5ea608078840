import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { parse, stringify } from 'yaml'
import { root } from '../lib/files.ts'

export interface Release {
  version: string
  /** A GitHub repository's URL, or empty while there is none. */
  repository: string
  folder: string
  archives: { os: string; arch: string; name: string; sha256: string }[]
}

/** With no repository, each address is that of the file on this machine. */
export function krewManifest({ version, repository, folder, archives }: Release): string {
  const { spec, ...head } = parse(readFileSync(join(root, 'krew-manifest.yaml'), 'utf8'))
  const platforms = archives.map(({ os, arch, name, sha256 }) => ({
    selector: { matchLabels: { os, arch } },
    bin: os === 'windows' ? 'kubectl-concur.exe' : 'kubectl-concur',
    uri: repository ? `${repository}/releases/download/v${version}/${name}` : pathToFileURL(join(folder, name)).href,
    sha256,
  }))
  const filled = { version: `v${version}`, homepage: repository || undefined, ...spec, platforms }
  return stringify({ ...head, spec: filled }, { lineWidth: 0 })
}
