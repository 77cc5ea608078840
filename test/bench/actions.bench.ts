import assert from 'node:assert/strict'
import { api } from '../support/api.ts'
import { startAudit } from '../support/audit.ts'
import { noise } from '../support/large-objects.ts'
import { inCluster, inProcess } from '../support/modes.ts'
import { createNamespace, times } from '../support/objects.ts'
import { kubectl } from '../support/plugin.ts'
import { mustRun } from '../support/process.ts'
import { workloadPath } from '../support/workloads.ts'
import { atLeast, atMost, breakdown, figure, ratios, rounds, seconds } from './support/figures.ts'
import { neighbourLatency, runClient } from './support/fleet.ts'
import { processorTime } from './support/processor.ts'

const DEFAULT_QPS = 200
const UNLIMITED = ['--qps', '0']
let serial = 0

/** Objects of one type in a namespace of their own. */
async function createGroup(count, pathIn, shape) {
  const namespace = await createNamespace('bench')
  const names = Array.from({ length: count }, (_, index) => `item-${String(index).padStart(6, '0')}`)
  const path = pathIn(namespace)
  const fill = () =>
    times(count, (at) => api.create(path, { metadata: { name: names[at], labels: { a: 'b' } }, ...shape() }))
  await fill()
  const flags = [path.split('/').at(-1), '-n', namespace, '-l', 'a']
  return { count, namespace, names, fill, flags, paths: names.map((name) => `${path}/${name}`) }
}

const createMaps = (count) =>
  createGroup(
    count,
    (namespace) => `/api/v1/namespaces/${namespace}/configmaps`,
    () => ({ data: { n: '0', value: noise(1000) } }),
  )

const createDeployments = (count) =>
  createGroup(
    count,
    (namespace) => workloadPath(namespace, 'deployments'),
    () => {
      const template = { metadata: { labels: { a: 'b' } }, spec: { containers: [{ name: 'app', image: 'app:0' }] } }
      return { spec: { replicas: 0, paused: true, selector: { matchLabels: { a: 'b' } }, template } }
    },
  )

/** Each gives concur's words, and the bare client's request, for a change that no object holds yet. */
const CHANGES = {
  label: (n) => [['label', `n=${n}`, '--overwrite'], { type: 'merge', body: { metadata: { labels: { n } } } }],
  annotate: (n) => [['annotate', `n=${n}`, '--overwrite']],
  'patch --type merge': (n) => patch('merge', 'merge', { data: { n } }),
  'patch --type strategic': (n) => patch('strategic', 'strategic-merge', { data: { n } }),
  edit: (n) => [['edit', '--jq', `.data.n = "${n}"`]],
  'set-image': (n) => [['set-image', `app=app:${n}`, '--wait=false']],
  delete: () => [['delete'], { method: 'DELETE' }],
}
const patch = (flag, type, body) => [['patch', '--type', flag, '-p', JSON.stringify(body)], { type, body }]
const next = (change) => CHANGES[change](`${++serial}`)

/** From command to exit. The audit log counts the requests of the plugin, the workers and the coordinator. */
async function runConcur(mode, group, change, flags = []) {
  const [[action, ...words]] = next(change)
  const audit = startAudit()
  let took = 0
  const cpu = await processorTime(async () => {
    took = await seconds(async () => {
      const { json, stderr } = await mode.act([action, ...group.flags, ...words, ...flags])
      assert.equal(json?.status.targets.changed, group.count, stderr)
    })
  })
  const own = await audit.requests(({ userAgent }) => userAgent.startsWith('concur'))
  if (change === 'delete') await group.fill()
  console.error(`${change} ${flags.join(' ')}: ${Math.round(group.count / took)} objects/s`)
  return { rate: group.count / took, requests: own.length / group.count, cpu }
}

async function runBare(group, change) {
  let rate = 0
  const cpu = await processorTime(async () => {
    rate = await runClient({ kind: 'bare', paths: group.paths, ...next(change)[1] })
  })
  if (change === 'delete') await group.fill()
  console.error(`${change}, the bare client: ${Math.round(rate)} objects/s`)
  return { rate, cpu }
}

/** kubectl's rate does not depend on the number of objects, so it is timed on a sample. */
async function runPeers(sample, few) {
  const rateOf = async (count, work) => ({ rate: count / (await seconds(work)) })
  const label = (group) => kubectl(['label', ...group.flags, `n=${++serial}`, '--overwrite'])
  const each = `xargs -P 16 -I{} kubectl label configmap {} -n ${sample.namespace} n=${++serial} --overwrite`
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
  const latencies = { paced: [], bare: [] }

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
    note('paced in process', await runConcur(modes['in process'], maps, 'label'))
    const paced = async () => note('paced in the cluster', await runConcur(modes['in the cluster'], maps, 'label'))
    latencies.paced.push(await neighbourLatency(paced))
    latencies.bare.push(await neighbourLatency(() => runBare(maps, 'label')))
  }

  const all = (key, field = 'rate') => seen[key].map((measured) => measured[field])
  const speed = (key, title = key) => figure(title, all(key), ' objects/s')
  return [
    ...['kubectl label', 'xargs -P 16 kubectl label', 'kubectl delete'].map((key) => speed(key)),
    atLeast('label at the default pace, in process', all('paced in process'), 0.95 * DEFAULT_QPS, ' objects/s'),
    speed('paced in the cluster', 'label at the default pace, in the cluster'),
    atMost('Its requests for each target', all('paced in the cluster', 'requests'), 1.05),
    figure("Another client's 99th-percentile latency meanwhile", latencies.paced, ' ms'),
    atMost('That, against its latency under the bare client', ratios(latencies.paced, latencies.bare), 0.5, ' x'),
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
