// npm run compat -- COMMIT: records a release's interface and stored batches. See test/README.md.
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { borrowCluster, run } from './lib/cluster.ts'
import { deploy } from './lib/deploy.ts'
import { withCluster } from './lib/lock.ts'

async function record(release: string, checkout: string): Promise<void> {
  const archive = join(checkout, 'release.tar')
  await run('git', ['archive', '--output', archive, release])
  await run('tar', ['-xf', archive, '-C', checkout])
  const giveBack = await borrowCluster()
  try {
    await run(join(checkout, 'hack/run'), ['hack/load.ts'], { quiet: true })
    // The release's own script puts the release's plugin on the PATH.
    const recorder = ['exec', process.execPath, '--import', 'tsx', 'test/compat/record.ts', release, checkout]
    await withCluster('exclusive', () => run(join(checkout, 'hack/cluster'), recorder)).finally(deploy)
  } finally {
    await giveBack()
  }
}

const [release = '', ...extra] = process.argv.slice(2)
const checkout = mkdtempSync(join(tmpdir(), 'concur-release-'))
try {
  // It becomes part of the names of batches and of a namespace.
  if (!/^[a-z0-9][a-z0-9.-]{0,15}$/.test(release) || extra.length > 0) {
    throw new Error('name one release, by its tag or its short commit hash: npm run compat -- v0.2.0')
  }
  await record(release, checkout)
  console.log(`Recorded test/compat/releases/${release}`)
} catch (error) {
  console.error(`error: ${(error as Error).message}`)
  process.exitCode = 1
} finally {
  rmSync(checkout, { recursive: true, force: true })
}
