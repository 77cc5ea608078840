import * as assert from 'uvu/assert'
import { api } from '../support/api.ts'
import { startAudit } from '../support/audit.ts'
import { createTargets, namesMatching } from '../support/config-maps.ts'
import { targetCounts } from '../support/migration.ts'
import { inBothModes, inProcess } from '../support/modes.ts'
import { tempFile, uniqueName } from '../support/names.ts'
import { createForTest, createNamespace, createNamespaces } from '../support/objects.ts'
import { batchName } from '../support/plugin.ts'
import { idleDeployments } from '../support/stock.ts'
import { suite } from '../support/suite.ts'

const test = suite('what a selection must not take')

test('the objects of a namespace that is relabelled in mid-run are skipped', () =>
  inBothModes(async (mode) => {
    const env = uniqueName('dev')
    const [first, second] = (await createNamespaces(2, 'relabel', { env })).sort()
    await Promise.all([createTargets(first, 2), createTargets(second, 3)])
    const name = batchName()
    const selection = ['cm', '--namespace-selector', `env=${env}`, '-l', 'target']
    assert.is((await mode.act(['delete', ...selection, '--canary', '1'], name)).code, 5)

    await api.patch(`/api/v1/namespaces/${second}`, { metadata: { labels: { env: 'prod' } } })
    const { code, json, output } = await mode.run(['resume', name, '-o', 'json'])

    assert.is(code, 0, output)
    assert.equal(json.status.targets, targetCounts({ changed: 2, skipped: 3 }))
    assert.equal(
      [(await namesMatching(first, 'target')).length, (await namesMatching(second, 'target')).length],
      [0, 3],
    )
  }))

test('a delete reaches a system namespace only by naming it', () =>
  inBothModes(async (mode) => {
    const [namespace, mark] = [await createNamespace(), uniqueName('mark')]
    await createTargets(namespace, 1, { mark })
    await createForTest('/api/v1/namespaces/kube-system/configmaps', { metadata: { name: mark, labels: { mark } } })

    const wide = await mode.act(['delete', 'cm', '-A', '-l', `mark=${mark}`])

    assert.is(wide.code, 0, wide.output)
    assert.match(wide.stderr, /Left out: +1 in kube-system, .* give -n kube-system/)
    assert.equal(
      [await namesMatching(namespace, 'mark'), await namesMatching('kube-system', `mark=${mark}`)],
      [[], [mark]],
    )

    await mode.act(['delete', 'cm', '-n', 'kube-system', '-l', `mark=${mark}`])

    assert.equal(await namesMatching('kube-system', `mark=${mark}`), [])
  }))

test('a list in which only some rows have a namespace is refused, and "Project" is a namespace column', () =>
  inBothModes(async (mode) => {
    const namespace = await createNamespace()
    await createTargets(namespace, 2)
    const list = (text) => ['delete', 'cm', '--ignore-not-found', '--targets-from', tempFile('list.csv', text)]
    const audit = startAudit()

    const merged = await mode.act(list(`Namespace,Name\n${namespace},target-0\n,target-1\n`))

    assert.is(merged.code, 2, merged.output)
    assert.match(merged.stderr, /list.csv:3: the row has no namespace, though line 2 has one/)
    assert.equal(await audit.writes({ namespace, verb: 'delete' }), [])

    await mode.act(list(`Project,Name\n${namespace},target-0\n`))

    assert.equal(await namesMatching(namespace, 'target'), ['target-1'])
  }))

test('--uses refuses a name that nothing has or refers to, and takes one that is only unused', async () => {
  const { namespace } = await idleDeployments({ a: 0 })
  await api.create(`/api/v1/namespaces/${namespace}/secrets`, { metadata: { name: namespace } })

  for (const where of [['-n', namespace], ['-A']]) {
    const restart = (secret) => inProcess().act(['restart', 'deploy', ...where, '--uses', `secret/${secret}`])
    const [misspelt, unused] = await Promise.all([restart('misspelt'), restart(namespace)])

    assert.is(misspelt.code, 2, misspelt.output)
    assert.match(misspelt.stderr, /--uses secret\/misspelt: no Secret of that name/)
    assert.equal([unused.code, unused.json.status.targets], [0, targetCounts({})])
  }
})

test('-n cannot make a delete of every cluster-scoped object look narrow', async () => {
  const { code, stderr } = await inProcess().run(['delete', 'pvc,pv', '--all', '-n', 'default', '--dry-run=client'])

  assert.is(code, 2)
  assert.match(stderr, /persistentvolumes are in no namespace, so -n cannot narrow them/)
})

test("the plan says that concur's own objects were left out", async () => {
  const { stdout } = await inProcess().run([
    'exec',
    'pods',
    '-n',
    'concur-system',
    '--all',
    '--dry-run=client',
    '--',
    'id',
  ])

  assert.match(stdout, /Targets: +0\n(.*\n)*Left out: +\d+ of concur's own/)
})

test('neither the plan nor the status gives a namespace to cluster-scoped targets', () =>
  inBothModes(async (mode) => {
    const [namespace, name] = [await createNamespace(), batchName()]

    const { stderr } = await mode.act(['label', 'ns', namespace, 'a=b'], name)
    const { stdout } = await mode.run(['status', name])

    for (const text of [stderr, stdout]) assert.match(text, new RegExp(`Selection: +${namespace}\n`))
  }))

test('--dry-run=client -o name prints the targets, as kubectl names them', async () => {
  const { namespace } = await idleDeployments({ a: 0 })
  await createTargets(namespace, 1)
  const selection = ['cm/target-0', 'deploy/a', '-n', namespace]

  const { stdout } = await inProcess().run(['label', ...selection, 'a=b', '--dry-run=client', '-o', 'name'])

  assert.is(stdout, 'configmap/target-0\ndeployment.apps/a\n')
})

test.run()
