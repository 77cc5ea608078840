import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { ANNOTATIONS } from '../../../src/api/names.ts'
import { podState } from '../../../src/coordinator/pod-state.ts'

const command = { annotations: { [ANNOTATIONS.targets]: '[]' } }
const exited = { name: 'main', state: { terminated: { exitCode: 0 } } }
const stateOf = (metadata, status) => podState({ metadata, status: { containerStatuses: [exited], ...status } })

test("a worker has ended with its container, and a command only with its pod's final phase", () => {
  assert.is(stateOf({}, { phase: 'Running' }).state, 'ended')
  assert.is(stateOf(command, { phase: 'Running' }).state, 'running')
  assert.is(stateOf(command, { phase: 'Succeeded' }).exit?.disrupted, false)
  assert.is(stateOf(command, { phase: 'Failed', reason: 'DeadlineExceeded' }).exit?.timedOut, true)
})

test("a command's exit code is passed on before the final phase, unless a deadline may overrule it", () => {
  const status = { phase: 'Running', containerStatuses: [exited] }
  assert.is(podState({ metadata: command, status }).unconfirmedCode, 0)
  assert.is(podState({ metadata: command, spec: { activeDeadlineSeconds: 60 }, status }).unconfirmedCode, undefined)
})

test('a command does not wait for a sidecar, or for the end of a deletion', () => {
  const sidecar = { name: 'proxy', state: { running: {} } }
  const beside = stateOf(command, { phase: 'Running', containerStatuses: [exited, sidecar] })
  assert.equal([beside.state, beside.outlivesContainer], ['ended', true])
  assert.is(stateOf({ ...command, deletionTimestamp: 'now' }, { phase: 'Running' }).exit?.disrupted, true)
})

test('a pod past its deadline has timed out even when its exit is unknown, or it would run again for ever', () => {
  for (const state of [
    { terminated: { exitCode: 137, reason: 'ContainerStatusUnknown' } },
    { waiting: {} },
    { running: {} },
  ]) {
    const status = { phase: 'Failed', reason: 'DeadlineExceeded', containerStatuses: [{ name: 'main', state }] }
    const { exit, outlivesContainer } = stateOf(command, status)
    assert.equal([exit?.timedOut, outlivesContainer], [true, false])
  }
})

test("tells a pod's own fault from a disruption, and gives the cause of either", () => {
  const evicted = { phase: 'Failed', reason: 'Evicted', message: 'why' }
  const unknown = [{ name: 'main', state: { terminated: { exitCode: 137, reason: 'ContainerStatusUnknown' } } }]
  const init = [{ name: 'mesh', state: { terminated: { exitCode: 2, reason: 'Error' } } }]
  const cases = [
    [evicted, false, 'Evicted: why'],
    [{ ...evicted, containerStatuses: unknown }, false, 'Evicted: why'],
    [{ ...evicted, conditions: [{ type: 'DisruptionTarget', status: 'True' }] }, true, 'Evicted: why'],
    [{ ...evicted, containerStatuses: undefined }, true, 'Evicted: why'],
    [{ ...evicted, reason: 'OutOfcpu', containerStatuses: undefined }, true, 'OutOfcpu: why'],
    [{ phase: 'Failed', containerStatuses: unknown }, true, 'the kubelet lost track of the container'],
    [
      { phase: 'Failed', containerStatuses: [], initContainerStatuses: init },
      false,
      'init container mesh: exit code 2',
    ],
  ]
  for (const [status, disrupted, message] of cases) {
    const { exit } = stateOf(command, status)
    assert.equal([exit.code, exit.disrupted, exit.message], [-1, disrupted, message])
  }
})

test.run()
