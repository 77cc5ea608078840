import { execFileSync } from 'node:child_process'
import { createWriteStream, existsSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join, posix } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { pipeline } from 'node:stream/promises'
import { NOBODY, NODE } from '../../src/api/pod.ts'
import { DEFAULT_IMAGE } from '../../src/api/release.ts'
import { licensesPath, programFiles } from './bundle.ts'
import { ARCH, saveOnBase } from './crane.ts'
import { dist, replaceFile, root, sha256 } from './files.ts'
import { archive, type Files } from './tar.ts'

export const imageName = 'localhost/concur:dev'
export const imagePath = join(dist, 'image.tar')

/** A Node of this machine's, with the shared libraries that it loads. */
async function nodeLayer(node: string): Promise<Buffer> {
  const libraries = execFileSync('ldd', [node], { encoding: 'utf8' }).match(/(?<=\s)\/\S+/g) ?? []
  const sources = [node, ...libraries]
  const key = sha256(sources.map((path) => `${path} ${statSync(path).mtimeMs}`).join())
  const cached = join(root, 'node_modules/.cache/concur', `node-${key.slice(0, 16)}.tar`)
  if (existsSync(cached)) return readFileSync(cached)

  // A Node that is not self-contained finds its libraries relative to itself.
  const placeOf = (path: string): string =>
    posix.normalize(path.replace(`${posix.dirname(node)}/`, '/nodejs/bin/')).slice(1)
  const files: Files = {
    'nodejs/bin/node': readFileSync(node),
    'etc/passwd': Buffer.from('nonroot:x:65532:65532:nonroot:/home/nonroot:/sbin/nologin\n'),
    ...Object.fromEntries(libraries.map((path) => [placeOf(path), readFileSync(path)])),
  }
  const layer = await buffer(archive(files, () => 0o755))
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

/** The test cluster's image, which needs no registry: dist/image.tar, in the format of `docker save` and the layout of distroless Node. */
export async function buildImage({
  name = imageName,
  path = imagePath,
  files = appFiles(),
  node = process.execPath,
} = {}): Promise<void> {
  // Only a Linux machine has a Node that can run in a container.
  if (process.platform !== 'linux') return saveOnBase(name, path, files)

  const layers = { 'node.tar': await nodeLayer(node), 'app.tar': await buffer(archive(files)) }
  const config = {
    os: 'linux',
    architecture: ARCH,
    config: { User: `${NOBODY}`, Entrypoint: [NODE], Env: ['PATH=/usr/local/bin:/usr/bin:/bin'] },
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
  await replaceFile(path, (temporary) => pipeline(archive(entries), createWriteStream(temporary)))
}
