import { setTimeout as sleep } from 'node:timers/promises'
import * as assert from 'uvu/assert'
import { admitWidgets } from '../support/admission.ts'
import { api } from '../support/api.ts'
import { oldWidgets } from '../support/migration.ts'
import { tempDir } from '../support/names.ts'
import { createNamespace } from '../support/objects.ts'
import { awaitBatch, batchName, batchPath, concur } from '../support/plugin.ts'
import { suite } from '../support/suite.ts'
import { concurOnTerminal, KEY } from '../support/terminal.ts'
import { createWidgets, widgetName } from '../support/widgets.ts'

const test = suite('the TUI, by keyboard')

test('creates a batch, steers it, reads a failure, leaves, attaches again and retries', async () => {
  const namespace = await createNamespace('keys')
  const widgets = await createWidgets({ versions: ['v1'] })
  await widgets.create(120, namespace, (index) => (index === 3 ? { metadata: { labels: { team: 'other' } } } : {}))
  let delayMs = 3000
  await admitWidgets(widgets, () => sleep(delayMs))
  const name = batchName('keys')
  const labelled = async () => (await api.list(widgets.path({ namespace }), 'team=blue')).length

  const dashboard = concurOnTerminal([], { columns: 100, rows: 30 })
  const answer = async (question, keys) => {
    await dashboard.sees(question)
    dashboard.type(keys)
  }
  await answer(/Batches in all namespaces/, 'n')
  await answer(/Which action/, `label${KEY.enter}`)
  await answer(/Which resource types/, widgets.group)
  await answer(new RegExp(`› \\[ \\] ${widgets.resource}`), KEY.enter)
  await answer(/In which namespaces/, namespace)
  await answer(new RegExp(`› \\[ \\] ${namespace}`), KEY.enter)
  await answer(/how fast/, `${['team=blue', '', '', '', 'x', '', '120', '', '5', name].join(KEY.tab)}${KEY.enter}`)
  await answer(/✗ --max-parallel takes a whole number/, KEY.esc)
  await answer(/how fast/, `${KEY.up.repeat(5)}\x7f1${KEY.enter}`)
  await dashboard.sees(/label 120 targets in \S+\? \[y\/N\]/)
  assert.not.ok(await api.find(batchPath(name)), 'nothing is made before the answer')
  dashboard.type('y')

  await answer(/cap 1 /, '++')
  await awaitBatch(name, ({ spec }) => spec.maxParallel === 3)
  await answer(/cap 3 /, 'cn')
  await answer(/page-0 .*(Working|▼ Slowed)/, 'p')
  await dashboard.sees(/║ Paused/)
  assert.is((await awaitBatch(name, 'Paused')).spec.cancelled, false)
  assert.ok((await labelled()) < 119)
  delayMs = 0
  dashboard.type('p')
  await answer(/✗ 1 of 120 targets failed/, 'f')
  await answer(new RegExp(`› ${namespace}/${widgetName(3)}`), 'q')
  assert.is(await dashboard.exited, 0)
  assert.is(await labelled(), 119)
  const script = `kubectl concur label ${widgets.resource} -n ${namespace} team=blue --all --max-parallel 1 --page-size 120 --max-failures 5 --name ${name} --yes`
  assert.match(dashboard.scrollback(), script)
  assert.match(dashboard.scrollback(), `kubectl concur watch ${name}`)

  await api.patch(widgets.path({ namespace, name: widgetName(3) }), { metadata: { labels: { team: null } } })
  const watch = concurOnTerminal(['watch', name])
  await watch.sees(/r retry/)
  watch.type('r')
  assert.is(await watch.exited, 0)
  assert.is(await labelled(), 120)
  assert.match(watch.scrollback(), /✓ Succeeded[\s\S]*100% +120\/120[\s\S]*To undo it: kubectl concur undo/)
  assert.is((await concur(script.split(' ').slice(2))).code, 0, 'the printed command names the same request')
})

test('offers a CRD with old stored versions, and changes nothing if the plan is declined', async () => {
  const widgets = await oldWidgets(3)
  const name = batchName('offer')
  const dashboard = concurOnTerminal([], { columns: 100, rows: 30 })

  await dashboard.sees(/\d+ CRDs? to migrate/)
  dashboard.type(`m${widgets.group}`)
  await dashboard.sees(new RegExp(`› \\[ \\] ${widgets.resource} +stored as v1beta1, v1beta2 → v1beta2`))
  dashboard.type(`${KEY.enter}${KEY.tab.repeat(5)}${name}${KEY.tab}0s${KEY.enter}`)
  await dashboard.sees(/Storage: .* -> v1beta2[\s\S]*migrate 3 targets in/)
  dashboard.type('l')
  await dashboard.sees(new RegExp(`─ Targets[\\s\\S]*${widgetName(2)}`))
  dashboard.type('d')
  await dashboard.sees(/Dry run: .*Nothing was changed/)
  dashboard.type('n')
  await dashboard.sees(/how fast/)
  dashboard.type(KEY.ctrlC)

  assert.is(await dashboard.exited, 130)
  assert.not.ok(await api.find(batchPath(name)))
  assert.equal(await widgets.inEtcd(), { v1beta1: 3 })
})

test('with nobody at the keys, a failure counts down and exits 1', async () => {
  const namespace = await createNamespace('nobody')
  await api.create(`/api/v1/namespaces/${namespace}/configmaps`, {
    metadata: { name: 'taken', labels: { team: 'red' } },
  })
  const args = ['label', 'cm', '-n', namespace, '-l', 'team', 'team=blue', '--in-process', '--yes']
  const terminal = concurOnTerminal(args, { env: { CONCUR_STATE_DIR: tempDir() } })

  assert.is(await terminal.exited, 1)
  assert.match(terminal.raw, 'Any key keeps it open')
  assert.match(terminal.scrollback(), 'To try again: kubectl concur retry')
})

test.run()
