import assert from 'node:assert/strict'
import { suite } from 'uvu'
import { EvaluationError } from '../../../src/cel/evaluation-error.ts'
import { celPredicate, readsOnlyMetadata } from '../../../src/cel/predicate.ts'
import { CONFIG_MAP, FAILING, HOLDING, HOLDING_SINCE_1_34 } from '../../support/cel-cases.ts'
import { refusal } from '../text/refusal.ts'

const test = suite('CEL')
const now = new Date('2025-02-01T00:00:00Z')
const object = {
  metadata: { name: 'web', creationTimestamp: '2025-01-31T00:00:00Z', labels: { constructor: 'x' } },
  spec: {
    replicas: 3,
    ratio: 1.5,
    size: 9007199254740993n,
    password: 'hunter2',
    ports: [{ port: 80 }],
    text: 'a'.repeat(64),
  },
  status: { completionTime: '2024-12-01T00:00:00Z' },
}

test('expressions over object, now and age', () => {
  const holding = [
    'object.spec.replicas + 1 > 2',
    'object.spec.replicas == 3 && object.spec.replicas / 2 == 1',
    'object.spec.ratio > 1',
    'object.spec.size == 9007199254740993 && object.spec.size != 9007199254740992',
    'age == duration("24h")',
    'age == duration("1d") && duration("90d") == duration("2160h") && duration("-0.1d") == duration("-144m")',
    'duration("1d12h" + "30m") == duration("36.5h") && duration(duration(".5d")) == duration("12h")',
    'has(object.status.completionTime) && now - timestamp(object.status.completionTime) > duration("720h")',
    'object.spec.ports.exists(p, p.port in [80, 443])',
    'object.metadata.labels.constructor == "x" && !has(object.spec.constructor)',
    'object.?nothing.?here.orValue(0) == 0',
    'object.metadata.name.matches("(?i)^W")',
    '!object.spec.text.matches("(a+)+b")',
  ]
  for (const expression of holding) {
    assert.equal(celPredicate(expression)(object, now), true, expression)
    assert.equal(celPredicate(`!(${expression})`)(object, now), false, expression)
  }
})

test("Kubernetes' functions give what its API server gives, in any time zone", () => {
  const { TZ } = process.env
  const verdict = (expression) => {
    const holds = celPredicate(expression)
    try {
      return holds(CONFIG_MAP, now)
    } catch (error) {
      return error instanceof EvaluationError ? 'error' : error
    }
  }
  try {
    for (const zone of ['UTC', 'America/New_York', 'Australia/Lord_Howe']) {
      process.env.TZ = zone
      assert.deepEqual(
        [...HOLDING, ...HOLDING_SINCE_1_34].filter((expression) => verdict(expression) !== true),
        [],
      )
      assert.deepEqual(
        FAILING.filter((expression) => verdict(expression) !== 'error'),
        [],
      )
    }
  } finally {
    if (TZ) process.env.TZ = TZ
    else delete process.env.TZ
  }
})

test('a quantity is an integer by its value, and has the method that Kubernetes documents', () => {
  const expression =
    'quantity("1.5Gi").asInteger() == 1610612736 && quantity("-1000m").isInteger() && quantity("-1").sign() == -1'
  assert.equal(celPredicate(expression)(object, now), true)
})

test('only age needs a creation time', () => {
  assert.equal(celPredicate('has(object.a)')({}, now), false)
  assert.throws(() => celPredicate('age > duration("1s")')({}, now), { missingField: true })
})

test('a bad expression is refused before any object is seen', () => {
  const cases = {
    ' ': /is empty/,
    'object.a = 1': /column 10/,
    'true &&\n  self.a': /line 2, column 3: Unknown variable: self/,
    'age > 5': /Duration > int/,
    'age > duration("4w")': /column 7: not a valid duration\n.*90d/,
    'now > timestamp("2025-01-01")': /not a valid timestamp/,
    'quantity("1GB").isInteger()': /not a valid quantity/,
    '"a".replace(1, 2) == ""': /'string.replace\(int, int\)'/,
    'object.a.findAll("(") == []': /invalid regular expression/,
    'object.a.matches("(")': /invalid regular expression/,
    'size(object)': /gives int/,
    'has(object.a[0].b)': /"b" in a\[0\]/,
    [`${'('.repeat(300)}true${')'.repeat(300)}`]: /maxDepth/,
    [`"${'a'.repeat(10_000)}" == ""`]: /at most 10000/,
  }
  for (const [expression, why] of Object.entries(cases))
    assert.throws(() => celPredicate(expression), refusal(why), expression)
})

test('failing on an object is an error that holds none of its values', () => {
  const missingField = {
    'object.spec.nothing == 1': true,
    'object.spec.ports[3].port == 1': true,
    'object.spec[object.spec.password] == 1': true,
    'object.spec.password': false,
    'object.spec.password > 1': false,
    'bool(object.spec.password)': false,
    'duration(object.spec.password) > age': false,
    '"a".matches(object.spec.password + "(")': false,
    'quantity(object.spec.password).isInteger()': false,
    'object.spec.password.format([]) == object.spec.password.substring(9)': false,
    'now.getHours(object.spec.password) == 1': false,
  }
  for (const [expression, missing] of Object.entries(missingField)) {
    assert.throws(
      () => celPredicate(expression)(object, now),
      (error) =>
        error instanceof EvaluationError && error.missingField === missing && !error.message.includes('hunter2'),
      expression,
    )
  }
})

test('metadata is enough only when nothing else is read', () => {
  const enough = ['age > duration("1h")', 'has(object.metadata.labels.a)', 'object["metadata"].name == "object.spec"']
  const others = [
    'object.kind == "Pod"',
    'has(object.spec)',
    'size(object) > 1',
    'object["meta" + "data"].name == ""',
    '[object].all(o, has(o.spec))',
    '{"a": object}.a.spec == 1',
    'object.metadata.finalizers.exists(f, f == object.spec.f)',
  ]
  assert.deepEqual([...enough, ...others].filter(readsOnlyMetadata), enough)
})

test.run()
