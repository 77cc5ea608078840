import { join } from 'node:path'
import { parse } from 'csv-parse/sync'
import { tempDir, tempFile } from '../support/names.ts'
import { concur } from '../support/plugin.ts'
import { atMost, figure, number } from './support/figures.ts'
import { bundleStages, stage } from './support/million-bundle.ts'

/** Loaded into the plugin, since a sampler could miss the peak of so short a run. */
const PRINT_PEAK = "process.on('exit', () => require('fs').writeSync(2, 'peak ' + process.resourceUsage().maxRSS))"

export default async function ({ smoke }) {
  const targets = smoke ? 2000 : 100_000
  const state = tempDir()
  await bundleStages()
  await stage('label', targets, join(state, 'batches'))
  const env = { CONCUR_STATE_DIR: state, NODE_OPTIONS: `--require ${tempFile('peak.cjs', PRINT_PEAK)}` }
  const rows = []
  for (const format of ['csv', 'json']) {
    const started = performance.now()
    const { stdout, stderr } = await concur(['report', 'million', '--in-process', '-o', format], { env })
    const seconds = (performance.now() - started) / 1000
    const reported = format === 'csv' ? parse(stdout, { columns: true }) : JSON.parse(stdout)
    const whole = reported.filter(({ outcome, changes }) => outcome === 'changed' && changes.length).length
    rows.push(
      figure(`Reporting ${number(targets)} labelled targets as ${format}`, [seconds], ' s'),
      atMost(`The plugin's peak memory, ${format}`, [Number(/peak (\d+)/.exec(stderr)[1]) / 1024], 150, ' MiB'),
      { measure: `Rows with their change, ${format}`, value: number(whole), goal: 'all', met: whole === targets },
    )
  }
  return rows
}
