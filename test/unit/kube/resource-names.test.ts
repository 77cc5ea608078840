import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { type Discovery, discover } from '../../../src/kube/discovery.ts'
import { ApiError } from '../../../src/kube/errors.ts'
import {
  resolveKind,
  resolveResources,
  resourcesInGroup,
  UnknownResourceError,
} from '../../../src/kube/resource-names.ts'
import { status, withServer } from './fake-server.ts'

const entry = (kind, more) => ({ name: `${kind.toLowerCase()}s`, kind, namespaced: true, ...more })
const group = (name, ...versions) => ({ versions: versions.map((version) => ({ groupVersion: `${name}/${version}` })) })
const answers = {
  '/api': { versions: ['v1'] },
  '/api/v1': { resources: [entry('Pod', { shortNames: ['po'], categories: ['all'] }), { name: 'pods/status' }] },
  '/apis': { groups: [group('queue.test', 'v2', 'v1'), group('down.test', 'v1'), group('down.test.other', 'v1')] },
  '/apis/queue.test/v2': { resources: [entry('Workload', { categories: ['all'] }), entry('Pod')] },
  '/apis/queue.test/v1': { resources: [entry('Workload', { categories: ['all'] }), entry('Relic')] },
  '/apis/down.test.other/v1': { resources: [entry('Meter')] },
}
const spell = (resources) => resources.map(({ plural, version, group }) => `${plural}.${version}.${group}`).join(' ')
let discovery: Discovery

test('a server without aggregated discovery is asked group by group', () =>
  withServer(
    ({ path }) => answers[path] ?? status(503),
    async (kube) => {
      discovery = await discover(kube)
      assert.equal(discovery.failed, [{ groupVersion: 'down.test/v1', message: 'status 503' }])
      assert.equal(discovery.resources[0].subresources, ['status'])
    },
  ))

for (const [name, meant] of [
  ['po', 'pods.v1.'],
  ['Pod', 'pods.v1.'],
  ['pods.v1.', 'pods.v1.'],
  ['pods.queue.test', 'pods.v2.queue.test'],
  ['workload.queue', 'workloads.v2.queue.test'],
  ['Workload.v1.queue.test', 'workloads.v1.queue.test'],
  ['relics', 'relics.v1.queue.test'],
  ['all', 'pods.v1. workloads.v2.queue.test'],
]) {
  test(`${name} means ${meant}`, () => {
    assert.is(spell(resolveResources(discovery, name)), meant)
  })
}

test('a group gives each resource once', () => {
  const all = 'workloads.v2.queue.test pods.v2.queue.test relics.v1.queue.test'
  assert.is(spell(resourcesInGroup(discovery, 'queue.test')), all)
})

test('an unknown name gets a suggestion', () => {
  const healthy = { ...discovery, failed: [] }
  for (const [lookUp, hint] of [
    [() => resolveResources(healthy, 'worklaods'), '"workloads"?'],
    [() => resolveResources(healthy, ''), 'api-resources'],
    [() => resolveResources(discovery, 'workloads.v3.queue.test'), 'Did you mean "workloads.v'],
    [() => resourcesInGroup(discovery, 'queu.test'), '"queue.test"?'],
    [() => resolveKind(discovery, 'queue.test/v2', 'Relic'), 'served in queue.test/v1'],
  ]) {
    assert.throws(lookUp, (error) => error instanceof UnknownResourceError && error.message.includes(hint))
  }
})

test('a name that may be in a group that is down is not called unknown', () => {
  for (const lookUp of [
    () => resolveResources(discovery, 'gauges'),
    () => resolveResources(discovery, 'meters.down.test'),
    () => resourcesInGroup(discovery, 'down.test'),
    () => resolveKind(discovery, 'down.test/v1', 'Gauge'),
  ]) {
    assert.throws(lookUp, (error) => error instanceof ApiError && error.message.includes('down.test/v1'))
  }
})

test.run()
