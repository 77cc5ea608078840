// What a list of conditions says, going by the names that controllers usually give them.
import { numberAt, textAt } from '../match/status.ts'
import { conditionMessage, conditionStatus } from '../match/status-message.ts'
import type { JsonObject } from '../text/json.ts'
import { failed, type Health, progressing, ready, stale, suspended, worstOf } from './health.ts'

// Each pattern is for a condition's type in lower case, without its domain and punctuation.

/** These sum the object up. The first that it has outweighs the conditions about its parts. */
const SUMMARIES = ['ready', 'succeeded', 'complete', 'completed', 'available', 'healthy']
/** These must hold even beside a summary: an object can be Ready on its old spec, and have failed to take the new one. */
const ALWAYS_NEEDED = /^(synced|succeeded|healthy|reconciled|reconcilesuccess)$/
/** True is good, and enough to call the object ready. */
const PROVES_READY =
  /(ready|available|healthy|synced|synchronized|succeeded|success|successful|completed?|reconciled|programmed|established|deployed|uptodate|compliant|^valid|^accepted|^promoted)$/
/** True is good, but only one step on the way. */
const IS_A_STEP = /(accepted|admitted|resolvedrefs|configured|installed|initialized|provisioned|scheduled|validated)$/
const NEGATED = /(not|un|non|partially)(ready|available|healthy|synced|compliant|completed?)$/
/** True is bad. */
const FAILURE = /(failed|failure|errors?|erroroccurred|degraded|(?<!in)stalled|terminal|invalid|invalidspec)$/
/** After these the controller does no more until the spec changes. */
const FINAL_FAILURE = /^(stalled|failed|terminal)$/
const AT_WORK =
  /^(reconciling|inprogress|pending|waiting|issuing|terminating|deleting)$|(progressing|updating|upgrading|provisioning|rollingout)$/
const PAUSED = /^(paused|suspended)$/

/** Reasons, as controllers write them. */
const FAILURE_REASON = /fail|error|invalid|exceeded|aborted|rejected|^Err[A-Z]/i
/** A Deployment keeps Progressing true once its rollout has ended, and many controllers copy that. */
const ENDED_REASON = /available|complete|succe|finished|uptodate/i

/** Undefined if no condition is of a kind that it knows. `generation` is the object's. */
export function judgeConditions(conditions: JsonObject[], generation: number | undefined): Health | undefined {
  const summary = SUMMARIES.map((type) => conditions.find((one) => typeOf(one) === type)).find(Boolean)
  const isStale = (condition: JsonObject): boolean =>
    (numberAt(condition, 'observedGeneration') ?? Number.POSITIVE_INFINITY) < (generation ?? 0)
  const dated = conditions.filter((one) => numberAt(one, 'observedGeneration') !== undefined)
  const outdated = summary && isStale(summary) ? summary : dated.length && dated.every(isStale) && dated[0]
  if (outdated)
    return stale(`${outdated.type} is for generation ${numberAt(outdated, 'observedGeneration')}, not ${generation}`)

  const signs = conditions.map((one) => (isStale(one) ? undefined : readCondition(one, summary)))
  const worst = worstOf([summary && readCondition(summary, summary), ...signs])
  const finalFailure = signs.find((sign) => sign?.isFinal)
  // A controller that says that it is at work has not given up, whatever went wrong at its last try.
  const isAtWork = conditions.some((one) => !isStale(one) && saysAtWork(one))
  return finalFailure ?? (worst?.health === 'Failed' && isAtWork ? progressing(worst.message) : worst)
}

function readCondition(condition: JsonObject, summary: JsonObject | undefined): Health | undefined {
  const type = typeOf(condition)
  const message = conditionMessage(condition) ?? type
  const hasBadReason = FAILURE_REASON.test(textAt(condition, 'reason') ?? '')
  if (FAILURE.test(type)) {
    const reason = type === 'stalled' ? 'Stalled' : undefined
    return is(condition, 'true') ? failed(message, { reason, isFinal: FINAL_FAILURE.test(type) }) : undefined
  }
  if (PAUSED.test(type)) return is(condition, 'true') ? suspended(message) : undefined
  if (saysAtWork(condition)) return progressing(message)
  if (type === 'progressing') return is(condition, 'false') && hasBadReason ? failed(message) : undefined
  // Ready sums up every part. A weaker summary, such as Available, can be true while a part is not.
  if (summary && typeOf(summary) === 'ready' && condition !== summary && !ALWAYS_NEEDED.test(type)) return undefined
  const notYet = hasBadReason ? failed(message) : progressing(message)
  if (NEGATED.test(type)) return is(condition, 'true') ? notYet : undefined
  if (!PROVES_READY.test(type) && !IS_A_STEP.test(type)) return undefined
  if (is(condition, 'false')) return notYet
  if (!is(condition, 'true')) return progressing(message)
  // "Complete, because JobFailed" says only that it has ended.
  if (type.startsWith('complete') && hasBadReason) return failed(message, { isFinal: true })
  return PROVES_READY.test(type) ? ready(message) : undefined
}

function saysAtWork(condition: JsonObject): boolean {
  const hasEnded = typeOf(condition) === 'progressing' && ENDED_REASON.test(textAt(condition, 'reason') ?? '')
  return AT_WORK.test(typeOf(condition)) && is(condition, 'true') && !hasEnded
}

function is(condition: JsonObject, status: 'true' | 'false'): boolean {
  return conditionStatus(condition).toLowerCase() === status
}

/** "example.com/app-ready" gives "appready", and "ACK.Terminal" gives "terminal". */
function typeOf(condition: JsonObject): string {
  return (textAt(condition, 'type') ?? '').toLowerCase().replace(/^.*[/.]|[^a-z]/g, '')
}
