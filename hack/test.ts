// npm test [-- FILE|FOLDER...]: see test/README.md.
import { execFileSync } from 'node:child_process'
import { existsSync, readdirSync, statSync } from 'node:fs'
import { availableParallelism } from 'node:os'
import { join, relative, resolve } from 'node:path'
import pMap from 'p-map'
import { borrowCluster, clusterScript, run } from './lib/cluster.ts'
import { deploy, install } from './lib/deploy.ts'
import { root } from './lib/files.ts'
import { withCluster } from './lib/lock.ts'
import { type FileOptions, runTestFile, stopTestFiles, type Tally } from './lib/test-file.ts'

const minute = 60_000
const chosen = process.argv.slice(2)
const builds = process.env.TEST_BUILD !== '0'
const endToEndTimeoutMs = (process.env.TEST_SIZE === 'full' ? 90 : 15) * minute
const tally: Tally = { passed: 0, failed: 0 }
const failures: string[] = []
let interrupted = false

function testFilesAt(path: string): string[] {
  if (!existsSync(path)) throw new Error(`no such test file or folder: ${path}`)
  if (!statSync(path).isDirectory()) return [relative(root, path)]
  const names = readdirSync(path, { recursive: true, encoding: 'utf8' }).filter((name) => /\.test\.tsx?$/.test(name))
  return names.sort().map((name) => relative(root, join(path, name)))
}

async function test(file: string, options: FileOptions): Promise<void> {
  if (interrupted) return
  const { passed, failed, output, seconds, problem } = await runTestFile(file, options)
  tally.passed += passed
  tally.failed += failed
  if (failed > 0) failures.push(file)
  if (failed > 0 && !options.live) console.log(output)
  const counts = `${passed} of ${passed + failed}${problem ? `; ${problem}` : ''}`
  console.log(
    `${failed > 0 ? 'FAIL' : 'ok  '} ${seconds.toFixed(1).padStart(6)} s  ${file}${options.node ? " on the image's Node" : ''} (${counts})`,
  )
}

async function testAlone(files: string[], options: FileOptions): Promise<void> {
  for (const file of files) {
    if (interrupted) break
    await withCluster('exclusive', async () => {
      await test(file, options)
      if (builds) await install()
    })
  }
}

/** `meanwhile` runs beside the files that have the cluster to themselves, which mostly wait. */
async function testEndToEnd(files: string[], live: boolean, meanwhile: () => Promise<unknown>): Promise<void> {
  const options = {
    wrapper: [clusterScript, 'exec'],
    timeoutMs: endToEndTimeoutMs,
    live,
    mayBeEmpty: !!process.env.TEST_NAME,
  }
  const alone = files.filter((file) => /\.alone\.test\.tsx?$/.test(file))
  // A file's length is a fair guess at its duration, and the longest should not start last.
  const shared = files.filter((file) => !alone.includes(file)).sort((a, b) => statSync(b).size - statSync(a).size)
  const giveBack = await borrowCluster()
  try {
    if (builds) await deploy()
    await pMap(shared, (file) => withCluster('shared', () => test(file, { ...options, env: { TEST_SHARED: '1' } })), {
      concurrency: Number(process.env.TEST_JOBS ?? 4),
    })
    await Promise.all([testAlone(alone, options), meanwhile()])
  } finally {
    await giveBack()
  }
}

/** A step that fails counts as a failed test, and the steps after it still run. */
async function step(name: string, work: () => Promise<unknown>): Promise<void> {
  try {
    if (!interrupted) await work()
  } catch (error) {
    console.error((error as Error).message)
    tally.failed++
    failures.push(name)
  }
}

/** The simulation plays the published image's code, so it runs on that image's Node. */
function addImageNode(runs: { file: string; node?: string }[]): void {
  const node = execFileSync(clusterScript, ['node'], { encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] }).trim()
  for (const run of runs) if (run.file.includes('/simulation/')) run.node = node
}

async function testAll(): Promise<void> {
  const paths =
    chosen.length > 0 ? chosen.map((path) => resolve(process.env.INIT_CWD ?? '', path)) : [join(root, 'test')]
  const files = paths.flatMap(testFilesAt)
  const endToEnd = files.filter((file) => file.startsWith('test/e2e/'))
  const unit = files.filter((file) => !endToEnd.includes(file))
  const live = files.length === 1

  if (chosen.length === 0) await step('lint', () => run('npm', ['run', '--silent', 'lint']))
  const runs: { file: string; node?: string }[] = unit.map((file) => ({ file }))
  if (chosen.length === 0) await step("the image's Node", async () => addImageNode(runs))
  const testUnits = (concurrency: number): Promise<unknown> =>
    pMap(runs.splice(0), ({ file, node }) => test(file, { timeoutMs: 10 * minute, live, node }), { concurrency })
  if (endToEnd.length > 0) await step('the cluster', () => testEndToEnd(endToEnd, live, () => testUnits(1)))
  // Unit tests are left only if there was no cluster.
  await testUnits(availableParallelism())
  if (interrupted) throw new Error('interrupted')
  if (tally.passed + tally.failed === 0) throw new Error('no test ran')
}

for (const signal of ['SIGINT', 'SIGTERM']) {
  process.once(signal, () => {
    interrupted = true
    stopTestFiles()
  })
}
await step('the run', testAll)
if (failures.length > 0) console.log(`\nFailed: ${failures.join(', ')}`)
console.log(`\n${tally.passed} passed, ${tally.failed} failed`)
process.exitCode = tally.failed > 0 ? 1 : 0
