import assert from 'node:assert/strict'
import { suite } from 'uvu'
import { ApiError, ConfigError } from '../../../src/kube/errors.ts'
import { retryPolicy, Strikes } from '../../../src/worker/retry-policy.ts'

const test = suite('the retry policy')

function decide(code, reason, message = '', cause?) {
  const retry = retryPolicy(new ApiError({ code, reason, message, details: cause && { causes: [{ message: cause }] } }))
  return retry.kind === 'untilIsolated' ? `outage unless ${retry.by ?? 'alone for long'}` : retry.kind
}

test('each answer has its rule', () => {
  const webhook = 'failed calling webhook "a.example.com": failed to call webhook: Post "https://a": EOF'
  const conversion = 'conversion webhook for a.example.com/v1, Kind=A failed: '
  const cases = [
    [[0, 'Unreachable'], 'outage unless alone for long'],
    [[0, 'Timeout'], 'outage unless alone for long'],
    [[0, 'Certificate'], 'never'],
    [[401, 'Unauthorized'], 'outage unless alone for long'],
    [[429, 'TooManyRequests'], 'outage unless alone for long'],
    [[403, 'Forbidden'], 'whileWarmingUp'],
    [[404, 'NotFound'], 'whileWarmingUp'],
    ...[400, 405, 409, 413, 415, 422].map((code) => [[code, ''], 'never']),
    [[500, '', 'etcdserver: request is too large'], 'never'],
    [[500, '', 'rpc error: code = ResourceExhausted desc = trying to send message larger than max (3 vs. 2)'], 'never'],
    [[500, '', 'etcdserver: mvcc: database space exceeded'], 'outage unless write'],
    [[500, 'InternalError', '', 'failed to encrypt: rpc error: code = Unavailable'], 'outage unless write'],
    [[500, 'InternalError', `Internal error occurred: ${webhook}`, webhook], 'outage unless dryRun'],
    [[500, '', `${conversion}Post "https://a": dial tcp: connection refused`], 'outage unless write'],
    [[500, '', `${conversion}cannot parse spec.size`], 'outage unless read'],
    ...[502, 503, 504].map((code) => [[code, ''], 'outage unless write']),
  ]
  for (const [answer, expected] of cases) assert.equal(decide(...answer), expected, String(answer))
  assert.equal(retryPolicy(new ConfigError('the exec plugin failed')).kind, 'untilIsolated')
  assert.equal(retryPolicy(new TypeError('a bug')).kind, 'never')
})

test("an object's name does not change the rule", () => {
  for (const name of ['geofence', 'timeout', 'etcdserver', 'deadline-exceeded']) {
    assert.equal(decide(500, 'InternalError', `cannot store "${name}"`), 'outage unless read')
  }
})

/** The second at which the target is blamed, if it is within an hour. */
function blamedAt(needed, foundAt, { isAlone = false, everySeconds = 3 } = {}) {
  const strikes = new Strikes()
  for (let second = 0; second < 3600; second += everySeconds) {
    if (strikes.add(needed, foundAt(second), isAlone, second * 1000)) return second
  }
  return undefined
}

test('a target is blamed only on the evidence that its rule asks for', () => {
  assert.equal(
    blamedAt('read', () => 'read'),
    27,
  )
  assert.equal(
    blamedAt('dryRun', () => 'write'),
    27,
  )
  assert.equal(
    blamedAt('dryRun', () => 'dryRun', { everySeconds: 30 }),
    60,
  )
  assert.equal(
    blamedAt('write', () => 'dryRun'),
    undefined,
  )
  assert.equal(
    blamedAt(undefined, () => 'write'),
    undefined,
  )
})

test('an outage blames no target, however long it lasts or often it returns', () => {
  assert.equal(
    blamedAt('read', () => undefined, { isAlone: true }),
    undefined,
  )
  assert.equal(
    blamedAt('read', (second) => (second % 24 ? 'write' : undefined), { isAlone: true }),
    undefined,
  )
})

test('a target that fails alone on a healthy server holds its batch for ten minutes at most', () => {
  assert.equal(
    blamedAt(undefined, () => 'read', { isAlone: true }),
    600,
  )
})

test.run()
