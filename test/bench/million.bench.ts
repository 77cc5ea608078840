import { atMost, figure, number } from './support/figures.ts'
import { bundleStages, stage } from './support/million-bundle.ts'

const KIB = 1024
const MIB = 1024 * KIB

export default async function ({ smoke }) {
  await bundleStages()
  const targets = smoke ? 20_000 : 1_000_000
  const of = `${number(targets)} targets on a simulated API`
  const [{ plan, run }, beyond] = await Promise.all([stage('run', targets), smoke || stage('plan', targets + 1)])
  const rows = [
    figure(`Planning ${of}`, [plan.seconds], ' s'),
    figure('Peak memory while planning', [plan.peakBytes / MIB], ' MiB'),
    { measure: 'The plan as stored', value: `${plan.records} records, ${number(plan.bytes / MIB)} MiB` },
    figure(`Rewriting them in ${run.pages} pages, with the engine and the workers in one process`, [run.seconds], ' s'),
    figure('Peak memory while rewriting, with all records in memory', [run.peakBytes / MIB], ' MiB'),
    { measure: 'All records at the end', value: `${run.records} records, ${number(run.bytes / MIB)} MiB` },
    atMost('The largest record', [run.largestRecord / KIB], 1024, ' KiB'),
    atMost('The Batch at its largest', [run.largestBatch / KIB], 32, ' KiB'),
    {
      measure: 'Targets written exactly once',
      value: `${number(run.writtenOnce)}, and the batch is ${run.phase}`,
      goal: 'all',
      met: run.writtenOnce === targets && run.phase === 'Succeeded',
    },
  ]
  if (smoke) return rows
  const { refusal = 'accepted', seconds } = beyond.plan
  const value = `"${refusal}", after ${number(seconds)} s`
  return [...rows, { measure: 'One target more', value, goal: 'refused', met: /at most 1,000,000/.test(refusal) }]
}
