import { api } from '../support/api.ts'
import { openScope } from '../support/cleanup.ts'
import { createApp } from '../support/draining.ts'
import { createNodePool } from '../support/kubelet.ts'
import { createNamespace, times } from '../support/objects.ts'
import { batchName, concur, kubectl } from '../support/plugin.ts'
import { workloadPath } from '../support/workloads.ts'
import { atMost, figure, ratios, rounds, seconds } from './support/figures.ts'

const PODS_PER_NODE = 2
const STOP_MS = 5000

/** Times `drain` on a fresh pool. Replacements go to spare nodes, so both tools evict each pod exactly once. */
async function timeDrain(count, drain) {
  const cleanUp = openScope()
  try {
    const pool = await createNodePool(count + 2, { stopMs: STOP_MS })
    const [nodes, spare] = [pool.names.slice(0, count), pool.names.slice(count)]
    const namespace = await createNamespace()
    // Each ReplicaSet starts its pods on one node, and its template then sends their replacements to a spare one.
    await times(count, async (index) => {
      const [name, replicas] = [`app-${index}`, PODS_PER_NODE]
      await createApp(pool, namespace, name, { replicas, pod: { nodeName: nodes[index] } })
      const spec = { nodeName: null, nodeSelector: { 'kubernetes.io/hostname': spare[index % spare.length] } }
      await api.patch(workloadPath(namespace, 'replicasets', name), { spec: { template: { spec } } })
    })
    return await seconds(() => drain(nodes))
  } finally {
    await cleanUp()
  }
}

export default async function ({ smoke }) {
  const [count, cap] = smoke ? [2, 2] : [30, 5]
  async function withConcur(nodes) {
    const flags = ['--max-parallel', `${cap}`, '--name', batchName('drain'), '--yes']
    const { code, stderr } = await concur(['drain', 'nodes', ...nodes, ...flags])
    if (code !== 0) throw new Error(stderr)
  }
  const [ours, theirs] = [[], []]
  for (let round = 0; round < rounds(smoke); round++) {
    ours.push(await timeDrain(count, withConcur))
    theirs.push(await timeDrain(count, (nodes) => kubectl(['drain', ...nodes])))
  }
  return [
    figure(`kubectl drain of ${count} nodes, whose pods take ${STOP_MS / 1000} s to stop`, theirs, ' s'),
    figure(`The same at --max-parallel ${cap}, with the wait for replacements`, ours, ' s'),
    atMost("That, against kubectl's time", ratios(ours, theirs), 0.33, ' x'),
  ]
}
