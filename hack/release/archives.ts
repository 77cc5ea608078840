import { execFileSync } from 'node:child_process'
import { createWriteStream, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { createGzip } from 'node:zlib'
import manifest from '../../package.json' with { type: 'json' }
import { completerPath, licensesPath } from '../lib/bundle.ts'
import { ARCH } from '../lib/crane.ts'
import { dist, root } from '../lib/files.ts'
import { archive } from '../lib/tar.ts'
import { buildExecutable, EXECUTABLE_NAME, readNodeLicense } from './executable.ts'

/** In Go's names, which are krew's. */
const PLATFORM = { os: process.platform === 'win32' ? 'windows' : process.platform, arch: ARCH }

const STEM = `${manifest.name}-v${manifest.version}`
export const ARCHIVE_PATTERN: RegExp = new RegExp(`^${STEM}-(\\w+)-(\\w+)\\.tar\\.gz$`)

/** Builds this machine's executable, sees that it starts, and packs it. The bundles must have been built. */
export async function writeArchive(folder: string): Promise<void> {
  const executable = await buildExecutable(join(dist, 'executable'))
  execFileSync(executable, ['version', '--client'], { stdio: 'inherit' })
  const programs = {
    [EXECUTABLE_NAME]: readFileSync(executable),
    ...(PLATFORM.os !== 'windows' && { 'kubectl_complete-concur': readFileSync(completerPath) }),
  }
  const licenses = {
    LICENSE: readFileSync(join(root, 'LICENSE')),
    THIRD_PARTY_LICENSES: readFileSync(licensesPath),
    NODE_LICENSE: readNodeLicense(),
  }
  const tar = archive({ ...programs, ...licenses }, (name) => (name in programs ? 0o755 : 0o644))
  await pipeline(tar, createGzip(), createWriteStream(join(folder, `${STEM}-${PLATFORM.os}-${PLATFORM.arch}.tar.gz`)))
}
