import * as assert from 'uvu/assert'
import { api } from '../support/api.ts'
import { startAudit } from '../support/audit.ts'
import { eventually } from '../support/eventually.ts'
import { createConfigMaps } from '../support/large-objects.ts'
import { targetCounts } from '../support/migration.ts'
import { inCluster, inProcess } from '../support/modes.ts'
import { batchName } from '../support/plugin.ts'
import { startProxy } from '../support/proxy.ts'
import { suite } from '../support/suite.ts'

const test = suite('taking targets from lists')

/** Planning's first chunk has 25 objects, so the rest are listed from a continue token. */
const COUNT = 80
const DOUBLE = ['--jq', '.data.n |= (tonumber * 2 | tostring)']
const createMaps = () => createConfigMaps(COUNT, () => ({ data: { n: '1' } }))
const numbers = async (maps) => (await maps.list()).map(({ data }) => Number(data.n))

test('an edit takes one request for each target, in any page', async () => {
  const maps = await createMaps()
  const runs = [
    [inCluster(), ['label', 'team=a', '--page-size', '50']],
    [inProcess(), ['patch', '--type', 'merge', '-p', '{"data":{"n":"3"}}']],
    [inProcess(), ['edit', ...DOUBLE]],
  ]
  for (const [mode, [action, ...flags]] of runs) {
    const audit = startAudit()
    const { json } = await mode.act([action, ...maps.selection, ...flags])

    assert.equal(json.status.targets, targetCounts({ changed: COUNT }))
    const named = await audit.requests(
      ({ namespace, name }) => namespace === maps.namespace && name?.startsWith('map-'),
    )
    assert.equal(
      named.map(({ verb }) => verb),
      Array(COUNT).fill('patch'),
      action,
    )
  }
  assert.equal(await numbers(maps), Array(COUNT).fill(6))
  assert.ok((await maps.list()).every(({ metadata }) => metadata.labels.team === 'a'))
})

test('a listed copy that is out of date decides nothing, even if the worker dies with its intent stored', async () => {
  const maps = await createMaps()
  const [raised, doubled, deselected, deleted] = [40, 41, 42, 43]
  let [hasChanged, hangs, hung] = [false, true, 0]
  const proxy = await startProxy(async ({ method, path, query, hang }) => {
    // Planning's snapshot has been taken by now.
    if (query.has('continue') && !hasChanged) {
      hasChanged = true
      await api.patch(maps.pathAt(raised), { data: { n: '5' } })
      await api.patch(maps.pathAt(doubled), { data: { n: '2' } })
      await api.patch(maps.pathAt(deselected), { metadata: { labels: { target: null } } })
      await api.delete(maps.pathAt(deleted))
    }
    if (hangs && method === 'PATCH' && path >= maps.pathAt(raised)) {
      hang()
      hung++
    }
  })
  const [mode, name] = [inProcess(proxy.env), batchName('edit')]
  const killed = mode.start(['edit', ...maps.selection, ...DOUBLE, '--name', name, '--yes'])
  await eventually('the writes of the changed objects to be held', () => hung > deleted - raised)
  killed.kill('SIGKILL')
  await killed.done
  hangs = false

  const { json } = await mode.run(['resume', name, '-o', 'json'])

  assert.equal(json.status.targets, targetCounts({ changed: COUNT - 2, skipped: 1, gone: 1 }))
  const around = (first, second, others) => [...Array(raised).fill(others), first, second, ...Array(36).fill(others)]
  assert.equal(await numbers(maps), around(10, 4, 2))
  assert.is((await api.get(maps.pathAt(deselected))).data.n, '1')
  assert.is((await mode.act(['undo', name])).code, 0)
  assert.equal(await numbers(maps), around(5, 2, 1))
})

test('a listed copy that needs no write, or whose write is refused, is read again', async () => {
  const maps = await createMaps()
  const [reverted, stripped] = [40, 41]
  await api.patch(maps.pathAt(reverted), { data: { n: '3' } })
  let hasChanged = false
  const proxy = await startProxy(async ({ query }) => {
    if (!query.has('continue') || hasChanged) return
    hasChanged = true
    await api.patch(maps.pathAt(reverted), { data: { n: '1' } })
    await api.patch(maps.pathAt(stripped), { data: null })
  })

  const { json } = await inProcess(proxy.env).act(['edit', ...maps.selection, '--jq', '.data.n = "3"'])

  assert.equal(json.status.targets, targetCounts({ changed: COUNT }))
  assert.equal(await numbers(maps), Array(COUNT).fill(3))
})

test.run()
