import assert from 'node:assert/strict'
import { suite } from 'uvu'
import { batchKey } from '../../../src/api/names.ts'
import { batch, job, line, ref, slot, stepsFor, task, working } from './states.ts'

const test = suite('handing a slot from one command to the next')

const RUN = { action: { run: { image: 'tool' } } }
const runs = (tasks, waiting = '') => [batch('a', { spec: RUN, work: { tasks, waiting } })]
const exited = (page, unconfirmedCode) => job('a', page, 'running', { unconfirmedCode })
const ready = [job('a', 2, 'suspended'), job('a', 3, 'suspended')]

/** Two commands at the cap of two, and two Jobs made ready. */
const full = (first, second) => ({
  batches: runs([working('a', 0), working('a', 1), task(2), task(3)]),
  jobs: [first, second, ...ready],
  slots: [slot('a', 0), slot('a', 1)],
})

const cases = {
  'the Jobs that are due are made before those ahead': {
    batches: runs([task(0), task(1), task(2), task(3)]),
    want: ['createJob page-0', 'createJob page-1'],
  },
  'Jobs ahead are made, and get no slot': {
    ...full(job('a', 0, 'running'), job('a', 1, 'running')),
    jobs: [job('a', 0, 'running'), job('a', 1, 'running'), ready[0]],
    want: ['createJob page-3'],
  },
  'a Job ahead does not pass one that is due and has yet to be made': {
    batches: runs([working('a', 0), task(1), task(2), task(3)]),
    jobs: [job('a', 0, 'running'), ...ready],
    slots: [slot('a', 0)],
    want: ['createJob page-1'],
  },
  'exit 0 hands the slot on in one write, and records no success yet': {
    ...full(exited(0, 0), job('a', 1, 'running')),
    want: ['ledger a/1 a/2'],
  },
  'a failure keeps its slot until it is counted': {
    ...full(exited(0, 7), job('a', 1, 'running')),
    want: [],
  },
  'nothing starts past a failure that is yet to be counted': {
    ...full(exited(0, 7), exited(1, 0)),
    want: ['ledger a/0'],
  },
  'Jobs ahead give up the quota that a due one needs': {
    batches: runs([working('a', 0), task(1), task(2), task(3)]),
    jobs: [job('a', 0, 'running'), ...ready],
    slots: [slot('a', 0)],
    failures: [{ kind: 'createJob', batch: batchKey(ref('a')), message: 'exceeded quota: jobs' }],
    want: ['createJob page-1', 'deleteJob a/2', 'deleteJob a/3'],
  },
}

for (const [name, { want, ...state }] of Object.entries(cases)) {
  test(name, () => {
    const steps = stepsFor(state).filter(({ kind }) => kind !== 'writeStatus')
    assert.deepEqual(steps.map(line), want)
  })
}

test('a command that is ending is neither running nor done, and another task is claimed', () => {
  const { batches, ...state } = full(exited(0, 0), job('a', 1, 'running'))
  const steps = stepsFor({ ...state, batches: runs(batches[0].status.work.tasks, '4-9') })
  const { pages, targets, work } = steps.find(({ kind }) => kind === 'writeStatus').status
  assert.deepEqual([pages.running, pages.succeeded, targets.changed], [1, 0, 0])
  assert.deepEqual(
    work.tasks.map(({ state }) => state),
    ['Ending', 'Working', 'Waiting', 'Waiting', 'Waiting'],
  )
})

test('a new leader does not count as running a command whose slot and Job have gone', () => {
  const state = { batches: runs([working('a', 0), task(1)]), jobs: [job('a', 1, 'starting')], slots: [slot('a', 1)] }
  assert.equal(stepsFor(state).find(({ kind }) => kind === 'writeStatus').status.pages.running, 1)
})

test.run()
