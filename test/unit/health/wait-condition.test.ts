import assert from 'node:assert/strict'
import { suite } from 'uvu'
import { EvaluationError } from '../../../src/cel/evaluation-error.ts'
import { parseCondition } from '../../../src/health/wait-condition.ts'
import { statusMessage } from '../../../src/objects/status-message.ts'
import { refusal } from '../text/refusal.ts'

const test = suite('conditions')
const conditions = [
  { type: 'Ready', status: 'True' },
  { type: 'Synced', status: 'False', reason: 'Slow', message: 'wait' },
]
const object = {
  kind: 'Widget',
  metadata: { generation: 2, labels: { 'a.io/b': 'c' } },
  status: {
    phase: 'Done',
    count: 3,
    ok: false,
    none: null,
    url: 'a=b',
    conditions,
    ports: [{ n: 80 }, { n: 443, tls: true }],
  },
}
const readyForms = [
  'condition=Ready',
  'jsonpath={.status.conditions[?(@.type=="Ready")].status}=True',
  'cel=object.status.conditions.exists(c, c.type == "Ready" && c.status == "True")',
]
const holdingFor = (candidate: object) => (text: string) => parseCondition(text).holds({ ...candidate })

test('every form that kubectl wait takes', () => {
  const holding = [
    ...readyForms,
    'create',
    'condition=ready=TRUE',
    'condition=Synced=false',
    'jsonpath={.status.phase}=Done',
    'jsonpath=.status.phase="Done"',
    'jsonpath=status.count=3',
    'jsonpath={status.ok}=false',
    'jsonpath={$.status.ports}',
    'jsonpath={.status.url}=a=b',
    'jsonpath={.metadata.labels.a\\.io/b}=c',
    "jsonpath={.metadata.labels['a\\.io/b']}=c",
    'jsonpath={.status.ports[-1].n}=443',
    'jsonpath={.status.ports[:1].n}=80',
    'jsonpath={.status.ports[?(@.n >= 443)].n}=443',
    'jsonpath={.status.ports[?(@.n!=443)].n}=80',
    'jsonpath={.status.ports[?(@.tls)].n}=443',
    'jsonpath={..tls}=true',
    'jsonpath={.status.ports[*].tls}',
  ]
  const others = [
    'Delete',
    'condition=Synced',
    'condition=Absent=false',
    'jsonpath={.status.phase}=done',
    'jsonpath={.status.absent}',
    'jsonpath={.status.none}',
    'jsonpath={.status.constructor}',
    'jsonpath={.status.ports[2].n}=80',
    'jsonpath={.status.ports[?(@.n<80)]}',
    'cel=object.status.absent == 1',
    'cel=object.status.ok',
  ]
  assert.deepEqual([...holding, ...others].filter(holdingFor(object)), holding)
  assert.deepEqual(
    ['create', 'DELETE', 'condition=A'].map((text) => parseCondition(text).kind),
    ['create', 'delete', 'state'],
  )
})

test('a status for an earlier generation never holds', () => {
  const forms = [...readyForms, 'jsonpath={.status.phase}=Done', 'cel=object.status.count == 3']
  const observed = (observedGeneration: number | string) => ({
    ...object,
    status: { ...object.status, observedGeneration },
  })
  for (const stale of [1, '1', -1]) assert.deepEqual(forms.filter(holdingFor(observed(stale))), [])
  for (const fresh of [2, 'a-hash']) assert.deepEqual(forms.filter(holdingFor(observed(fresh))), forms)
  assert.equal(holdingFor(observed(1))('cel=object.status.phase > 1'), false)
  assert.equal(
    parseCondition('condition=Ready').describe(observed(1)),
    'Ready=True, but the status is for generation 1, not 2',
  )
})

test("a condition's own generation comes first, and another's does not count", () => {
  const observed = (status: number, ...own: number[]) => ({
    ...object,
    status: {
      observedGeneration: status,
      conditions: conditions.map((one, n) => ({ ...one, observedGeneration: own[n] })),
    },
  })
  assert.deepEqual(readyForms.filter(holdingFor(observed(2, 1, 2))), [])
  assert.deepEqual(readyForms.filter(holdingFor(observed(1, 2, 1))), readyForms)
  assert.equal(holdingFor(observed(2, 2, 1))('cel=object.status.conditions.all(c, has(c.status))'), false)
})

test('a condition that cannot be judged is an error', () => {
  const texts = [
    'jsonpath={.status.ports[*].n}=80',
    'jsonpath={.status.ports}=x',
    'jsonpath={.status.ports[?(@.n=="80")]}',
    'cel=object.status.phase > 1',
  ]
  for (const text of texts) {
    assert.throws(() => parseCondition(text).holds(object), EvaluationError, text)
    assert.match(parseCondition(text).describe(object), /more than one|a map or a list|different types|overload/)
  }
})

test('a bad condition is refused with its column', () => {
  const columns = {
    Ready: 1,
    'condition=': 11,
    'condition=A=': 13,
    'jsonpath={}': 11,
    'jsonpath={.a': 13,
    'jsonpath={.a}=': 15,
    'jsonpath={.a}==b': 14,
    'jsonpath={.a}{.b}': 14,
    'jsonpath={.a[?(@.b=1)]}': 19,
    'jsonpath={.a[?(@.b==c)]}': 21,
    'cel=a': 1,
  }
  for (const [text, column] of Object.entries(columns)) {
    assert.throws(() => parseCondition(text), refusal(new RegExp(`column ${column}:`)), text)
  }
})

test("the present value is described, but never a Secret's", () => {
  assert.equal(parseCondition('jsonpath={.status.phase}=Failed').describe(object), '.status.phase is Done')
  assert.equal(parseCondition('condition=Synced').describe(object), 'Synced=False (Slow): wait')
  for (const kind of ['Secret', undefined]) {
    assert.equal(parseCondition('jsonpath={.data.a}=b').describe({ kind, data: { a: 'hunter2' } }), '.data.a is set')
  }
  assert.match(
    parseCondition('delete').describe({ metadata: { deletionTimestamp: 'now', finalizers: ['a/b'] } }),
    /held by a\/b/,
  )
})

test("the object's own message", () => {
  const cases = [
    [undefined, undefined],
    [{ count: 1 }, undefined],
    [{ state: 'failed', error: { message: 'no\nspace \x1b[2J' } }, 'failed: no space \\x1b[2J'],
    [{ currentStatus: 'error', conditions: [{ type: 'Complete', status: 'True' }] }, 'error'],
    [{ phase: 'Failed', reason: 'Evicted', message: 'low on memory' }, 'Failed: low on memory'],
    [{ conditions: [{ type: 'Failed', status: 'True', message: 'boom' }, ...conditions] }, 'Failed=True: boom'],
    [{ conditions: [{ type: 'Failed', status: 'False' }, conditions[0], null] }, 'Ready=True'],
  ] as const
  for (const [status, message] of cases) assert.equal(statusMessage(JSON.parse(JSON.stringify({ status }))), message)
  assert.equal(statusMessage({ status: { message: 'x'.repeat(9999) } })?.length, 500)
})

test.run()
