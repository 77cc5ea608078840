import { inCluster, inProcess } from '../support/modes.ts'
import { kubectl } from '../support/plugin.ts'
import { mustRun } from '../support/process.ts'
import { CHANGES, createDeployments, createMaps, newValue, runBare, runConcur } from './support/action-runs.ts'
import { atLeast, atMost, breakdown, figure, ratios, rounds, seconds } from './support/figures.ts'

const UNLIMITED = ['--qps', '0']

/** kubectl's rate does not depend on the number of objects, so it is timed on a sample. */
async function runPeers(sample, few) {
  const rateOf = async (count, work) => ({ rate: count / (await seconds(work)) })
  const label = (group) => kubectl(['label', ...group.flags, `n=${newValue()}`, '--overwrite'])
  const each = `xargs -P 16 -I{} kubectl label configmap {} -n ${sample.namespace} n=${newValue()} --overwrite`
  const some = sample.names.slice(0, sample.count / 5)
  const measured = {
    'kubectl label': await rateOf(sample.count, () => label(sample)),
    'xargs -P 16 kubectl label': await rateOf(some.length, () =>
      mustRun('sh', ['-c', `printf '%s\\n' "$@" | ${each}`, 'sh', ...some]),
    ),
    'kubectl delete': await rateOf(sample.count, () => kubectl(['delete', ...sample.flags, '--wait=false'])),
    'kubectl label, 10 objects': await rateOf(few.count, () => label(few)),
  }
  await sample.fill()
  return measured
}

const SPEED_GOALS = { label: 0.85, 'patch --type merge': 0.7, 'patch --type strategic': 0.45, delete: 0.9 }
const REQUEST_GOALS = {
  label: 1.05,
  annotate: 1.05,
  delete: 1.05,
  'patch --type merge': 1.1,
  edit: 1.1,
  'set-image': 1.1,
}

export default async function ({ smoke }) {
  const count = smoke ? 100 : Number(process.env.BENCH_OBJECTS ?? 10_000)
  const [maps, sample, few] = [await createMaps(count), await createMaps(count / 10), await createMaps(10)]
  const deployments = await createDeployments(count / 5)
  const modes = { 'in process': inProcess(), 'in the cluster': inCluster() }
  const seen = {}
  const note = (key, measured) => Object.assign(seen, { [key]: [...(seen[key] ?? []), measured] })

  for (let round = 0; round < rounds(smoke); round++) {
    for (const [key, measured] of Object.entries(await runPeers(sample, few))) note(key, measured)
    note('few', await runConcur(modes['in process'], few, 'label'))
    for (const change of Object.keys(CHANGES)) {
      const group = change === 'set-image' ? deployments : maps
      if (SPEED_GOALS[change]) note(`${change}, bare`, await runBare(group, change))
      for (const [where, mode] of Object.entries(modes))
        if (SPEED_GOALS[change] || where === 'in process')
          note(`${change} ${where}`, await runConcur(mode, group, change, UNLIMITED))
    }
  }

  const all = (key, field = 'rate') => seen[key].map((measured) => measured[field])
  const speed = (key, title = key) => figure(title, all(key), ' objects/s')
  return [
    ...['kubectl label', 'xargs -P 16 kubectl label', 'kubectl delete'].map((key) => speed(key)),
    atMost(
      '10 objects in process, against the time of kubectl label',
      ratios(all('kubectl label, 10 objects'), all('few')),
      2,
      ' x',
    ),
    ...Object.entries(SPEED_GOALS).flatMap(([change, goal]) => {
      const against = (where) => ratios(all(`${change} ${where}`), all(`${change}, bare`))
      return [
        speed(`${change}, bare`, `${change}: the bare client`),
        atLeast(`${change} in process, against it`, against('in process'), goal, ' x'),
        figure(`${change} in the cluster, against it`, against('in the cluster'), ' x'),
      ]
    }),
    ...Object.entries(REQUEST_GOALS).map(([change, goal]) =>
      atMost(`Requests for each target of ${change}, in process`, all(`${change} in process`, 'requests'), goal),
    ),
    ...['label', 'delete'].flatMap((change) =>
      [', bare', ' in process', ' in the cluster'].flatMap((how) =>
        breakdown(`CPU of ${change}${how}`, all(change + how, 'cpu')),
      ),
    ),
  ]
}
