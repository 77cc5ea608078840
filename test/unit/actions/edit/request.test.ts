import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { requestedChanges } from '../../../../src/actions/edit/changes.ts'
import { loadProgram, parseArgs, toInput } from '../../../../src/actions/edit/program.ts'

const metadata = { name: 'a', namespace: 'n', uid: 'u', resourceVersion: '1', managedFields: [{ manager: 'm' }] }
const live = { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { a: '1' } }
const withMetadata = (fields) => ({ ...live, metadata: { ...metadata, ...fields } })

test('--arg splits at the first "=", and a bad one is refused without its text', () => {
  assert.equal(parseArgs(['a=b=c', 'empty=']), { a: 'b=c', empty: '' })
  for (const pair of ['hunter2', 'hunter-2=', '=hunter2', '2hunter=x'])
    assert.throws(() => parseArgs([pair]), /^--arg takes NAME=VALUE$/)
  assert.throws(() => parseArgs(['a=1', 'a=2']), /--arg a is given more than once/)
})

test('a program comes from the input, the Batch, or both', () => {
  const program = { filter: '.a = $a', args: { a: '1', b: '2' } }
  assert.equal(loadProgram({}, { ...toInput(program), 'concur.salt': 'x' }), program)
  assert.equal(loadProgram({ jq: '.', args: { a: '3' } }, toInput(program)), { filter: '.', args: { a: '3', b: '2' } })
  assert.is(loadProgram({ jq: '\ufeff# a\r.a\r\n|.b' }, {}).filter, '# a\n.a\n|.b')
})

test('a program that jq would misread is refused', () => {
  assert.throws(() => loadProgram({}, {}), /has no filter/)
  assert.throws(() => loadProgram({ jq: '.\0 | .a' }, {}), /NUL/)
  assert.throws(() => loadProgram({ jq: '.', args: { ENV: '' } }, {}), /jq's own/)
  assert.throws(() => loadProgram({ jq: '.' }, { 'arg.a-b': '' }), /only letters/)
  assert.throws(() => loadProgram({ jq: '.', args: { a: 'é'.repeat(140_000) } }, {}), /larger than 256 KiB/)
})

test("another identity, or a change to the server's own fields, is never taken for no change", () => {
  for (const key of ['name', 'namespace', 'uid', 'resourceVersion', 'generation', 'creationTimestamp'])
    assert.throws(() => requestedChanges(live, withMetadata({ [key]: 'x' })), new RegExp(`metadata.${key},`))
  assert.throws(() => requestedChanges(live, { ...live, kind: 'Secret' }), /kind, so its result is not the same/)
  assert.throws(() => requestedChanges(live, live.data), /not the same object/)
})

test('managedFields can be edited only on their own', () => {
  const cleared = withMetadata({ managedFields: [{}] })
  assert.equal(requestedChanges(live, cleared), [
    { path: ['metadata', 'managedFields'], before: '[{"manager":"m"}]', after: '[{}]' },
  ])
  assert.throws(() => requestedChanges(live, { ...cleared, data: {} }), /on its own/)
})

test("null removes a field, except among a custom resource's own", () => {
  const data = { a: null, b: null }
  assert.equal(requestedChanges(live, { ...live, data }), [{ path: ['data', 'a'], before: '"1"' }])
  const custom = { ...live, apiVersion: 'example.com/v1' }
  assert.equal(
    requestedChanges(custom, { ...custom, data }).map(({ after }) => after),
    ['null', 'null'],
  )
})

test.run()
