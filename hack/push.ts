// npm run push -- IMAGE: builds the image, pushes it, and prints its name with the digest.
// npm run deploy -- IMAGE [FLAGS OF INSTALL]: the same, and then installs it in the current cluster.
import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { bundle } from './lib/bundle.ts'
import { BASE, PLATFORMS, pushImage } from './lib/crane.ts'
import { dist } from './lib/files.ts'
import { appFiles } from './lib/image.ts'

const [script, name, ...flags] = process.argv.slice(2)
const { IMAGE_BASE: base = BASE, IMAGE_PLATFORMS: platforms, INIT_CWD: cwd } = process.env

function install(...more: string[]): Buffer {
  const plugin = join(dist, 'kubectl-concur')
  const stdout = more.includes('--export') ? 'ignore' : 'inherit'
  return execFileSync(process.execPath, [plugin, 'install', ...flags, ...more], {
    cwd,
    stdio: ['inherit', stdout, 'inherit'],
  })
}

try {
  // A name with no registry would mean Docker Hub.
  if (!name || !/^(localhost|[^/@]+[.:][^/@]+)\/[^@]+$/.test(name) || (script === 'push' && flags.length))
    throw new Error(`name the image with its registry: npm run ${script} -- registry.example.com/team/concur`)
  await bundle()
  // A mistake in the flags shows before anything is pushed.
  if (script === 'deploy') install('--export')
  const image = await pushImage(name, appFiles(), base, platforms?.split(',') ?? PLATFORMS)
  if (script === 'deploy') install('--image', image)
  else console.log(image)
} catch (error) {
  const { status, message } = error as Error & { status?: number }
  // The plugin has said why it failed.
  if (!status) console.error(`error: ${message}`)
  process.exitCode = status ?? 1
}
