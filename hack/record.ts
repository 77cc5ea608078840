// Makes docs/demo.svg from a real rollout in waves on the test cluster: hack/run hack/record.ts
import { borrowCluster, clusterScript, run } from './lib/cluster.ts'
import { deploy } from './lib/deploy.ts'
import { withCluster } from './lib/lock.ts'

// Ctrl-C ends the step that is running, and the cluster must still be stopped.
process.on('SIGINT', () => {})

const giveBack = await borrowCluster()
try {
  await deploy()
  const inside = ['exec', process.execPath, '--import', 'tsx', 'hack/lib/recording.ts']
  await withCluster('shared', () => run(clusterScript, inside))
} finally {
  await giveBack()
}
