import assert from 'node:assert/strict'
import { suite } from 'uvu'
import { kstatusVerdict } from '../../../src/health/kstatus.ts'

const test = suite('kstatus')

const CUSTOM = { group: 'example.com', kind: 'Database' }
const object = (status, spec = {}, metadata = {}) => ({ metadata: { generation: 2, ...metadata }, spec, status })
/** Each condition is "Type=Status". */
const conditions = (...all) => ({
  conditions: all.map((one) => ({ type: one.split('=')[0], status: one.split('=')[1] })),
})

function check(type, cases, replicaFields = undefined) {
  for (const [one, expected] of cases) {
    const { state, reason } = kstatusVerdict(type, one, replicaFields)
    assert.deepEqual([one, reason ?? state], [one, expected])
  }
}

test('any type goes by its generation, and then by Reconciling, Stalled and Ready', () => {
  check(CUSTOM, [
    [object(undefined), 'done'],
    [object({ phase: 'Pending' }), 'done'],
    [object({}, {}, { deletionTimestamp: 'now' }), 'progressing'],
    [object({ observedGeneration: 1 }), 'progressing'],
    [object({ observedGeneration: '1' }), 'progressing'],
    [object({ observedGeneration: 2 }), 'done'],
    [object(conditions('Ready=True')), 'done'],
    [object(conditions('Ready=False')), 'progressing'],
    [object(conditions('Ready=Unknown')), 'progressing'],
    [object(conditions('Ready=True', 'Reconciling=True')), 'progressing'],
    [object(conditions('Ready=True', 'Reconciling=False', 'Stalled=False')), 'done'],
    [object(conditions('Ready=True', 'Stalled=True')), 'Stalled'],
  ])
})

test('a condition of an earlier generation neither passes nor fails', () => {
  const dated = (type, observedGeneration) => object({ conditions: [{ type, status: 'True', observedGeneration }] })
  check(CUSTOM, [
    [dated('Ready', 1), 'progressing'],
    [dated('Ready', 2), 'done'],
    [dated('Stalled', 1), 'progressing'],
    [dated('Stalled', 2), 'Stalled'],
  ])
})

test('Jobs, claims, Services and CRDs have rules of their own', () => {
  check({ group: 'batch', kind: 'Job' }, [
    [object({}), 'progressing'],
    [object({ startTime: 'now' }), 'done'],
    [object(conditions('Suspended=True')), 'done'],
    [object({ startTime: 'now', ...conditions('Failed=True') }), 'JobFailed'],
  ])
  check({ group: '', kind: 'PersistentVolumeClaim' }, [
    [object({ phase: 'Pending' }), 'progressing'],
    [object({ phase: 'Bound' }), 'done'],
  ])
  check({ group: '', kind: 'Service' }, [
    [object({}, { type: 'LoadBalancer' }), 'progressing'],
    [object({}, { type: 'LoadBalancer', clusterIP: '10.0.0.1' }), 'done'],
  ])
  check({ group: 'apiextensions.k8s.io', kind: 'CustomResourceDefinition' }, [
    [object({}), 'progressing'],
    [object({ conditions: [{ type: 'Established', status: 'False', reason: 'Installing' }] }), 'progressing'],
    [object(conditions('NamesAccepted=False')), 'NotEstablished'],
    [object(conditions('NamesAccepted=True', 'Established=True')), 'done'],
  ])
  check({ group: 'example.com', kind: 'Job' }, [[object({}), 'done']])
})

test('a custom workload goes by its replica counts, also those that it leaves out at 0', () => {
  const workload = (status) => object(status, { replicas: 2, template: {} })
  check(CUSTOM, [
    [workload({ replicas: 2, updatedReplicas: 2, readyReplicas: 2 }), 'done'],
    [workload({ replicas: 2, updatedReplicas: 1, readyReplicas: 2 }), 'progressing'],
    [workload({ replicas: 3, updatedReplicas: 2, readyReplicas: 2 }), 'progressing'],
    [workload({ replicas: 2, readyReplicas: 2 }), 'done'],
  ])
  const omitted = [workload({ replicas: 2, readyReplicas: 2 }), workload({})]
  check(
    CUSTOM,
    omitted.map((one) => [one, 'progressing']),
    ['updatedReplicas', 'readyReplicas'],
  )
})

test.run()
