import * as assert from 'uvu/assert'
import { api } from '../support/api.ts'
import { eventually } from '../support/eventually.ts'
import { inProcess } from '../support/modes.ts'
import { tempFile } from '../support/names.ts'
import { createNamespace, times } from '../support/objects.ts'
import { startProxy } from '../support/proxy.ts'
import { suite } from '../support/suite.ts'

const test = suite('the cost limit of CEL')

const ENDLESS = 'object.data.all(a, object.data.all(b, object.data.all(c, object.data.all(d, true))))'
const configMap = (name, keys) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, labels: { target: 'yes' } },
  data: Object.fromEntries(Array.from({ length: keys }, (_, index) => [`k${index}`, ''])),
})

test(
  '--where, --for and --fail-on each stop at the limit',
  async () => {
    const namespace = await createNamespace()
    const create = (name, ...flags) =>
      inProcess().act([
        'create',
        '-n',
        namespace,
        '-f',
        tempFile('cm.json', JSON.stringify(configMap(name, 1000))),
        ...flags,
      ])

    for (const { code, json } of [
      await create('one', '--for', `cel=${ENDLESS}`),
      await create('two', '--for', 'condition=Ready', '--fail-on', `cel=${ENDLESS}`),
    ]) {
      assert.equal([code, json.status.failures[0].reason], [1, 'ExpressionFailed'])
      assert.match(json.status.failures[0].message, 'more than the limit of 1,000,000')
    }
    const { code, stderr } = await inProcess().act([
      'delete',
      'cm',
      '-n',
      namespace,
      '-l',
      'target',
      '--where',
      ENDLESS,
    ])

    assert.is(code, 2)
    assert.match(stderr, `${namespace}/one: the expression costs more than the limit of 1,000,000`)
  },
  { timeoutMs: 90_000 },
)

test(
  'a signal ends the planning between two costly objects',
  async () => {
    const namespace = await createNamespace()
    const path = `/api/v1/namespaces/${namespace}/configmaps`
    await times(150, (index) => api.create(path, configMap(`cheap-${index}`, 29)))
    // It comes last in the list. A plugin that reaches it has been deaf to the signal, and exits 2 or never.
    await api.create(path, configMap('too-costly', 1000))
    let listed = false
    const proxy = await startProxy((exchange) => {
      if (exchange.path === path)
        exchange.response.on('finish', () => {
          listed = true
        })
    })
    const where = ENDLESS.replace('object.data.all(d, true)', '[1, 2, 3, 4, 5, 6].all(d, true)')
    const running = inProcess(proxy.env).start([
      'delete',
      'cm',
      '-n',
      namespace,
      '-l',
      'target',
      '--where',
      where,
      '--dry-run=client',
    ])

    await eventually('the list', () => listed)
    const { code, output } = await running.kill('SIGTERM')

    assert.is(code, 130, output)
  },
  { timeoutMs: 60_000 },
)

test.run()
