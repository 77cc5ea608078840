import { execFileSync } from 'node:child_process'
import { createWriteStream, existsSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join, posix } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { pipeline } from 'node:stream/promises'
import { type Pack, pack } from 'tar-stream'
import { DEFAULT_IMAGE } from '../../src/api/release.ts'
import { licensesPath, programFiles } from './bundle.ts'
import { dist, replaceFile, root, sha256 } from './files.ts'

export const imageName = 'localhost/concur:dev'
export const imagePath = join(dist, 'image.tar')

type Files = Record<string, Buffer>

/** The same files always give the same bytes, so a runtime recognises a layer that it has. */
function archive(files: Files, mode: number): Pack {
  const tar = pack()
  const mtime = new Date(0)
  const folders = new Set<string>()
  const addFolder = (name: string): void => {
    if (name === '.' || folders.has(name)) return
    addFolder(posix.dirname(name))
    folders.add(name)
    tar.entry({ name, type: 'directory', mode: 0o755, mtime })
  }
  for (const [name, content] of Object.entries(files)) {
    addFolder(posix.dirname(name))
    tar.entry({ name, mode, mtime }, content)
  }
  tar.finalize()
  return tar
}

/** This machine's Node, with the shared libraries that it loads. */
async function nodeLayer(): Promise<Buffer> {
  const libraries = execFileSync('ldd', [process.execPath], { encoding: 'utf8' }).match(/(?<=\s)\/\S+/g) ?? []
  const sources = [process.execPath, ...libraries]
  const key = sha256(sources.map((path) => `${path} ${statSync(path).mtimeMs}`).join())
  const cached = join(root, 'node_modules/.cache/concur', `node-${key.slice(0, 16)}.tar`)
  if (existsSync(cached)) return readFileSync(cached)

  const files: Files = {
    'nodejs/bin/node': readFileSync(process.execPath),
    'etc/passwd': Buffer.from('nonroot:x:65532:65532:nonroot:/home/nonroot:/sbin/nologin\n'),
    ...Object.fromEntries(libraries.map((path) => [posix.normalize(path).slice(1), readFileSync(path)])),
  }
  const layer = await buffer(archive(files, 0o755))
  await replaceFile(cached, (temporary) => writeFileSync(temporary, layer))
  return layer
}

/** The plugin is there for Jobs and CronJobs that run it. */
export function appFiles(): Files {
  const files = {
    ...programFiles('coordinator', 'coordinator.mjs'),
    ...programFiles('worker', 'worker.mjs'),
    ...programFiles('plugin', 'kubectl-concur.mjs'),
    LICENSE: readFileSync(join(root, 'LICENSE')),
    THIRD_PARTY_LICENSES: readFileSync(licensesPath),
  }
  return Object.fromEntries(Object.entries(files).map(([name, content]) => [`app/${name}`, content]))
}

function buildWithDocker(name: string, path: string): void {
  execFileSync('docker', ['build', '--tag', name, root], { stdio: 'inherit' })
  execFileSync('docker', ['save', '--output', path, name], { stdio: 'inherit' })
}

/** Writes dist/image.tar from the bundles, in the format of `docker save` and the layout of distroless Node. */
export async function buildImage({ name = imageName, path = imagePath, files = appFiles() } = {}): Promise<void> {
  // Only a Linux machine has a Node that can run in a container.
  if (process.platform !== 'linux') return buildWithDocker(name, path)

  const layers = { 'node.tar': await nodeLayer(), 'app.tar': await buffer(archive(files, 0o644)) }
  const config = {
    os: 'linux',
    architecture: process.arch === 'x64' ? 'amd64' : process.arch,
    config: { User: '65532', Entrypoint: ['/nodejs/bin/node'], Env: ['PATH=/usr/local/bin:/usr/bin:/bin'] },
    rootfs: { type: 'layers', diff_ids: Object.values(layers).map((layer) => `sha256:${sha256(layer)}`) },
  }
  // The manifests name the release's image, and the test cluster cannot pull it.
  const tags = name === imageName ? [...new Set([name, DEFAULT_IMAGE])] : [name]
  const manifest = [{ Config: 'config.json', RepoTags: tags, Layers: Object.keys(layers) }]
  const entries = {
    'manifest.json': Buffer.from(JSON.stringify(manifest)),
    'config.json': Buffer.from(JSON.stringify(config)),
    ...layers,
  }
  await replaceFile(path, (temporary) => pipeline(archive(entries, 0o644), createWriteStream(temporary)))
}
