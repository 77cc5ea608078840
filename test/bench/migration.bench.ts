import { writeFileSync } from 'node:fs'
import { startAudit } from '../support/audit.ts'
import { tempDir } from '../support/names.ts'
import { createNamespace } from '../support/objects.ts'
import { kubectl } from '../support/plugin.ts'
import { widgetName } from '../support/widgets.ts'
import { barChart } from './support/chart.ts'
import { atLeast, atMost, breakdown, figure, median, number, ratios, rounds, seconds } from './support/figures.ts'
import { createFleet, runClient } from './support/fleet.ts'
import { processorTime } from './support/processor.ts'
import { stagesOf } from './support/stages.ts'

export default async function ({ smoke }) {
  const count = smoke ? 400 : Number(process.env.BENCH_OBJECTS ?? 50_000)
  const [loopSample, serialSample] = smoke ? [2, 20] : [30, 300]
  const namespace = await createNamespace('bench')
  const fleet = await createFleet(count, () => namespace)
  const { widgets } = fleet
  const rates = { loop: [], serial: [], ceiling: [], cluster: [], local: [] }
  const requests = []
  const calls = []
  const stages = []
  const processor = { ceiling: [], cluster: [], local: [] }
  process.env.CONCUR_STATE_DIR = tempDir()

  async function afresh(work) {
    await fleet.changeStorage()
    await fleet.fillCaches()
    await work()
    await fleet.verify()
  }

  const migrate = async (flags) => count / (await fleet.migrate(['--qps', '0', ...flags]))

  async function measure(client, rateOf) {
    processor[client].push(await processorTime(async () => rates[client].push(await rateOf())))
    console.error(`${client}: ${number(rates[client].at(-1))} objects/s`)
    return rates[client].at(-1)
  }

  async function baselines() {
    const loop = await seconds(async () => {
      for (let at = 0; at < loopSample; at++) {
        await kubectl(['patch', widgets.resource, widgetName(at), '-n', namespace, '--type=merge', '-p', '{}'])
      }
    })
    rates.loop.push(loopSample / loop)
    rates.serial.push(await runClient({ kind: 'serial', paths: fleet.paths(loopSample, loopSample + serialSample) }))
    // The samples still have their old managedFields, so the ceiling writes every object too.
    await measure('ceiling', () => runClient({ kind: 'ceiling', paths: fleet.paths(), ...fleet.versions() }))
  }

  async function inCluster() {
    const audit = startAudit()
    const startedAt = Date.now()
    const took = count / (await measure('cluster', () => migrate([])))
    // At full speed the server's cache of the old version falls behind, and makes its calls after the exit.
    await fleet.fillCaches({ keepCount: true })
    calls.push(widgets.webhook.calls / count)
    const own = await audit.requests(({ userAgent }) => userAgent.startsWith('concur'))
    requests.push(own.length / count)
    stages.push(stagesOf(own, widgets.plural, startedAt, took))
  }

  for (let round = 0; round < rounds(smoke); round++) {
    await afresh(baselines)
    await afresh(inCluster)
    await afresh(() => measure('local', () => migrate(['--in-process'])))
  }
  const bars = [
    { label: 'A kubectl loop', value: median(rates.loop) },
    { label: 'One at a time', value: median(rates.serial) },
    { label: 'concur, in the cluster', value: median(rates.cluster), ours: true },
    { label: 'concur --in-process', value: median(rates.local), ours: true },
    { label: 'The ceiling', value: median(rates.ceiling) },
  ]
  writeFileSync(
    'dist/bench/migration.svg',
    barChart(`Objects migrated a second, of ${number(count)} behind a webhook`, bars),
  )
  return [
    figure('A kubectl loop', rates.loop, ' objects/s'),
    figure('One at a time', rates.serial, ' objects/s'),
    figure('The ceiling', rates.ceiling, ' objects/s'),
    figure(`Migrating ${number(count)} objects in the cluster`, rates.cluster, ' objects/s'),
    figure(`Migrating ${number(count)} objects with --in-process`, rates.local, ' objects/s'),
    atLeast('In the cluster, against the ceiling', ratios(rates.cluster, rates.ceiling), 0.85, ' x'),
    atLeast('With --in-process, against the ceiling', ratios(rates.local, rates.ceiling), 0.92, ' x'),
    figure('In the cluster, against one at a time', ratios(rates.cluster, rates.serial), ' x'),
    figure('In the cluster, against the kubectl loop', ratios(rates.cluster, rates.loop), ' x'),
    ...breakdown('In the cluster', stages),
    ...breakdown('CPU under the ceiling client', processor.ceiling),
    ...breakdown('CPU in the cluster', processor.cluster),
    ...breakdown('CPU with --in-process', processor.local),
    atMost("Concur's own requests for each object", requests, 1.05),
    atMost('Webhook calls for each object, with the caches filled', calls, 1.2),
  ]
}
