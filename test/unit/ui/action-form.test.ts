import assert from 'node:assert/strict'
import { suite } from 'uvu'
import { ACTIONS } from '../../../src/actions/registry.ts'
import { switchFlag, textFlag } from '../../../src/text/flags.ts'
import { formFields, groupArguments, offeredActions, spellArgument } from '../../../src/ui/tui/action-form.ts'

const test = suite("the new-batch form's fields")
const SHARED = ['Cap', 'Requests/s', 'Page size', 'Canary', 'Max failures', 'Name']
const WAITS = ['Wait', 'Wait for']
const GATES = ['Window', 'Gate']

const fields = (name, actions = ACTIONS) => formFields(offeredActions(actions).find((one) => one.name === name))
const labels = (name, actions = ACTIONS) => fields(name, actions).map(({ label }) => label)
const answer = (name, answers) => fields(name).flatMap(({ label, read }) => read(answers[label] ?? ''))

test('each action asks for its own words and flags, a selector and the pace', () => {
  assert.deepEqual(labels('label'), [
    'Labels',
    'Overwrite',
    'Template',
    'Label selector',
    ...SHARED,
    ...WAITS,
    ...GATES,
  ])
  assert.deepEqual(labels('patch'), [
    'Patch',
    'Patch type',
    'Template',
    'Label selector',
    ...SHARED,
    ...WAITS,
    ...GATES,
  ])
  assert.deepEqual(labels('migrate'), [...SHARED, 'Settle', ...GATES])
})

test('an action is offered if it declares a form, with the flags that declare one', () => {
  const flags = {
    force: switchFlag({ describe: 'Force it', form: { label: 'Force', placeholder: 'no' } }),
    reason: textFlag({ value: 'TEXT', describe: 'Why' }),
  }
  const actions = { run: ACTIONS.run, novel: { ...ACTIONS.rewrite, command: { flags, form: { suits: () => true } } } }

  assert.equal(offeredActions(actions).length, 1)
  assert.deepEqual(labels('novel', actions), ['Force', 'Label selector', ...SHARED, ...WAITS, ...GATES])
})

test('an empty selector means --all only to an action that requires a filter', () => {
  assert.deepEqual(answer('delete', {}), [{ flag: 'all' }])
  assert.deepEqual(answer('delete', { 'Label selector': 'a=b' }), [{ flag: 'selector', value: 'a=b' }])
  assert.deepEqual(answer('restart', {}), [])
})

test('a wait that is on by default can be turned off', () => {
  const spelt = (Wait) => answer('restart', { Wait }).flatMap(spellArgument)
  assert.deepEqual(['', 'yes', 'no'].map(spelt), [[], ['--wait'], ['--wait=false']])
})

test('the request and the command that is shown come from the same answers', () => {
  const namespaces = ['a', 'b'].map((value) => ({ flag: 'namespace', value }))
  const typed = ['cm', ...namespaces, ...answer('annotate', { Annotations: 'k="x y" old-', Overwrite: 'y', Cap: '-1' })]

  assert.deepEqual(groupArguments(typed), {
    words: ['cm', 'k=x y', 'old-'],
    given: { namespace: ['a', 'b'], overwrite: ['true'], all: ['true'], 'max-parallel': ['-1'] },
  })
  assert.equal(typed.flatMap(spellArgument).join('|'), 'cm|-n|a|-n|b|k=x y|old-|--overwrite|--all|--max-parallel=-1')
})

test.run()
