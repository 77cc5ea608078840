import * as assert from 'uvu/assert'
import { api } from '../support/api.ts'
import { onCleanup } from '../support/cleanup.ts'
import { createApp, watchCordons, watchReady } from '../support/draining.ts'
import { createNodePool } from '../support/kubelet.ts'
import { targetCounts } from '../support/migration.ts'
import { inBothModes, inProcess } from '../support/modes.ts'
import { createNamespace, times } from '../support/objects.ts'
import { batchName } from '../support/plugin.ts'
import { suite } from '../support/suite.ts'
import { watch } from '../support/watch.ts'

const test = suite('what a cap counts')

/** ConfigMaps with a finalizer, which is removed `holdMs` after their deletion begins, or else at cleanup. */
async function createSlowToGo(count, holdMs?) {
  const namespace = await createNamespace()
  const path = `/api/v1/namespaces/${namespace}/configmaps`
  const release = (name) => api.patch(`${path}/${name}`, { metadata: { finalizers: null } }).catch(() => {})
  await times(count, (index) =>
    api.create(path, { metadata: { name: `c-${index}`, labels: { slow: 'yes' }, finalizers: ['example.com/hold'] } }),
  )
  onCleanup(() => times(count, (index) => release(`c-${index}`)))
  const terminating = new Set()
  const seen = { most: 0 }
  await watch(path, (type, { metadata: { name, deletionTimestamp } }) => {
    if (type === 'DELETED') return void terminating.delete(name)
    if (!deletionTimestamp || terminating.has(name)) return
    seen.most = Math.max(seen.most, terminating.add(name).size)
    if (holdMs) setTimeout(() => release(name), holdMs)
  })
  return { seen, words: ['delete', 'cm', '-n', namespace, '-l', 'slow'] }
}

test('a typed cap counts the objects that a delete leaves terminating, with a backup too', async () => {
  await inBothModes(async (mode) => {
    for (const flags of [[], ['--backup']]) {
      const { seen, words } = await createSlowToGo(6, 300)

      const { json } = await mode.act([...words, '--max-parallel', '2', ...flags])

      assert.equal(json.status.targets, targetCounts({ changed: 6 }))
      assert.ok(seen.most <= 2, `${seen.most} were terminating at once`)
    }
  })
})

test('an object that does not go keeps its slot, and with no typed cap a delete takes many at once', async () => {
  const [{ seen, words }, mode, name] = [await createSlowToGo(4), inProcess(), batchName()]
  const patient = ['--target-timeout', '1s', '--max-failures', '4']

  const capped = await mode.run([...words, ...patient, '--max-parallel', '1', '--name', name, '--yes'])

  assert.is(seen.most, 1)
  assert.match(capped.output, /1 failed, 3 pending\. Of those, 1 failed was written\./)

  await mode.act([...words, ...patient])
  assert.is(seen.most, 4)
})

test('a cap that set gives to a delete counts objects too', async () => {
  const [{ seen, words }, mode, name] = [await createSlowToGo(6, 300), inProcess(), batchName()]
  await mode.run([...words, '--canary', '1', '--name', name, '--yes'])

  await mode.run(['set', name, '--max-parallel', '2'])
  const { code, output } = await mode.run(['resume', name])

  assert.match(output, /6 deleted/)
  assert.equal([code, seen.most <= 2], [0, true], `${seen.most} were terminating at once`)
  assert.match((await mode.run(['status', name])).output, /--max-parallel counts objects/)
})

test('drain and evict take one at a time by default, and the plan names a cap that leaves a workload no node', async () => {
  await inBothModes(async (mode) => {
    const [pool, namespace] = [await createNodePool(3, { startMs: 200 }), await createNamespace()]
    await createApp(pool, namespace, 'web', { replicas: 3, plural: 'deployments' })
    const drain = ['drain', 'nodes', '-l', pool.selector, '--ignore-daemonsets', '--uncordon']
    const [cordons, ready] = [await watchCordons(pool), await watchReady(namespace, 'web')]

    assert.is((await mode.act(['evict', 'pods', '-n', namespace, '--all'])).code, 0)
    assert.is(ready.fewest, 2)

    const wide = await mode.run([...drain, '--max-parallel', '3', '--dry-run=client'])
    assert.match(wide.output, new RegExp(`--max-parallel 3 leaves no node .*Deployment ${namespace}/web \\(3 nodes\\)`))

    const { code, stderr } = await mode.act([...drain, '--target-timeout', '1m'])
    assert.is(cordons.most, 1)
    assert.is(code, 0)
    assert.not.match(stderr, /leaves no node/)
    assert.is((await mode.run([...drain, '--dry-run=client', '-o', 'json'])).json.items.at(-1).spec.maxParallel, 1)
  })
})

test.run()
