import assert from 'node:assert/strict'
import { suite } from 'uvu'
import { celOverFields } from '../../../src/cel/predicate.ts'
import { createJudge } from '../../../src/health/judge.ts'
import { KNOWN_KINDS } from '../../../src/health/known-kinds/index.ts'
import { EXPRESSIONS, findRule, type HealthRule, healthRuleSchema } from '../../../src/health/rule.ts'
import { SAMPLES } from './known-kinds.ts'
import { conditions, object } from './objects.ts'

const test = suite('health rules')
const WIDGET = 'example.com/v1 Widget'
const rule = (more: Partial<HealthRule>): HealthRule => ({
  apiVersion: 'example.com/v2',
  kind: 'Widget',
  current: 'true',
  ...more,
})
const saying = (yes: boolean): HealthRule[] => [rule({ current: String(yes) })]

test("the batch's rules go before the cluster's, the built-in ones and the conventions", () => {
  const widget = object(WIDGET, conditions('Ready=True'))
  for (const [sets, expected] of [
    [{ knownKinds: saying(false) }, 'Progressing'],
    [{ clusterRules: saying(true), knownKinds: saying(false) }, 'Ready'],
    [{ rules: saying(false), clusterRules: saying(true) }, 'Progressing'],
    [{ rules: [rule({ kind: undefined, current: 'false' })] }, 'Progressing'],
    [{ rules: [rule({ kind: undefined, current: 'false' }), rule({})] }, 'Ready'],
    [{ rules: [rule({ apiVersion: 'other.com/v1', current: 'false' })] }, 'Ready'],
  ] satisfies [Parameters<typeof createJudge>[0], string][])
    assert.equal(createJudge(sets)(widget).health, expected, JSON.stringify(sets))
})

test("a user's rule replaces the check of a built-in type", () => {
  const judge = createJudge({ rules: [rule({ apiVersion: 'batch/v1', kind: 'Job', current: 'status.active > 0' })] })
  assert.equal(judge(object('batch/v1 Job', { active: 1 })).health, 'Ready')
})

test('inProgress is tried first, then failed, and all only on a status of this generation', () => {
  const health = (more: Partial<HealthRule>, observedGeneration = 2): string =>
    createJudge({ rules: [rule(more)] })(object(WIDGET, { observedGeneration })).health
  assert.equal(health({ inProgress: 'true', failed: 'true' }), 'Progressing')
  assert.equal(health({ failed: 'true' }), 'Failed')
  assert.equal(health({}, 1), 'Progressing')
})

test('a rule that fails on an object never makes it ready', () => {
  const widget = object(WIDGET, { phase: 'Ready', count: 0 })
  for (const name of EXPRESSIONS)
    for (const expression of ['status.phase > 1', '1 / status.count == 1', 'status.phase'])
      assert.equal(createJudge({ rules: [rule({ [name]: expression })] })(widget).health, 'Unknown', expression)
  assert.equal(createJudge({ rules: [rule({ current: 'status.absent' })] })(widget).health, 'Progressing')
})

test('every built-in rule is valid, compiles, and is the only one for its kind', () => {
  for (const known of KNOWN_KINDS) {
    healthRuleSchema.parse(known)
    for (const name of EXPRESSIONS) if (known[name]) celOverFields(known[name])
    assert.equal(findRule(KNOWN_KINDS, { group: known.apiVersion.split('/')[0] ?? '', kind: known.kind ?? '' }), known)
  }
})

test('every built-in rule tells a ready status from one that is not', () => {
  const judge = createJudge()
  const expressionsOf = (known?: HealthRule): string => JSON.stringify(EXPRESSIONS.map((name) => known?.[name]))
  for (const known of KNOWN_KINDS) {
    const type = `${known.apiVersion} ${known.kind ?? 'Any'}`
    if (known.current === 'true' && !known.failed) {
      assert.equal(judge(object(type)).health, 'Ready', type)
      continue
    }
    const samples = SAMPLES.filter((sample) => {
      const [group = '', kind = ''] = sample.type.split(' ')
      return expressionsOf(findRule(KNOWN_KINDS, { group, kind })) === expressionsOf(known)
    })
    assert.ok(samples.length, `${type} has no sample`)
    for (const { spec, ready, progressing, failed } of samples) {
      assert.ok(progressing ?? failed, `${type} has no sample that is not ready`)
      for (const [expected, status] of Object.entries({ Ready: ready, Progressing: progressing, Failed: failed })) {
        if (!status) continue
        const { health, message } = judge(object(type, status, spec))
        assert.equal(health, expected, `${type}: ${message}`)
      }
    }
  }
})

test('a Rollout is not ready until it has seen the new generation of the workload that it refers to', () => {
  const metadata = { annotations: { 'rollout.argoproj.io/workload-generation': '5' } }
  const health = (workloadObservedGeneration: string): string =>
    createJudge()({
      ...object('argoproj.io/v1alpha1 Rollout', { phase: 'Healthy', workloadObservedGeneration }, { workloadRef: {} }),
      metadata,
    }).health
  assert.deepEqual([health('4'), health('5')], ['Progressing', 'Ready'])
})

test.run()
