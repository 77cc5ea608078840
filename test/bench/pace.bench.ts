import { inCluster, inProcess } from '../support/modes.ts'
import { createMaps, runBare, runConcur } from './support/action-runs.ts'
import { atLeast, atMost, figure, ratios, rounds } from './support/figures.ts'
import { neighbourLatency } from './support/fleet.ts'

const DEFAULT_QPS = 200

/** `label` at the default pace, and what another client feels of it. */
export default async function ({ smoke }) {
  const maps = await createMaps(smoke ? 100 : Number(process.env.BENCH_OBJECTS ?? 10_000))
  const runs = {
    bare: () => runBare(maps, 'label'),
    'in process': () => runConcur(inProcess(), maps, 'label'),
    'in the cluster': () => runConcur(inCluster(), maps, 'label'),
  }
  const seen = Object.fromEntries(Object.keys(runs).map((how) => [how, []]))
  for (let round = 0; round < rounds(smoke); round++) {
    for (const [how, run] of Object.entries(runs)) {
      const measured = {}
      measured.latency = await neighbourLatency(async () => Object.assign(measured, await run()))
      seen[how].push(measured)
    }
  }

  const all = (how, field) => seen[how].map((measured) => measured[field])
  return [
    figure('The bare client', all('bare', 'rate'), ' objects/s'),
    figure("Another client's 99th-percentile latency meanwhile", all('bare', 'latency'), ' ms'),
    ...['in process', 'in the cluster'].flatMap((how) => [
      atLeast(`label ${how}`, all(how, 'rate'), 0.95 * DEFAULT_QPS, ' objects/s'),
      atMost('Its requests for each target', all(how, 'requests'), 1.05),
      figure("Another client's 99th-percentile latency meanwhile", all(how, 'latency'), ' ms'),
      atMost('That, against the bare client', ratios(all(how, 'latency'), all('bare', 'latency')), 0.5, ' x'),
    ]),
  ]
}
