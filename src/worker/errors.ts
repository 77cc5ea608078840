import type { Failure } from '../api/causes.ts'
import { isType, SECRETS } from '../api/resources.ts'
import { ApiError, isGone, isTransient } from '../kube/errors.ts'
import { resourceName } from '../kube/paths.ts'
import { EvaluationError } from '../match/evaluation-error.ts'
import type { Identity, Target } from '../records/plan.ts'
import { TargetFailure } from '../target/context.ts'
import { InputError } from '../text/input-error.ts'
import type { Json } from '../text/json.ts'
import { redact } from '../text/redact.ts'
import { clip } from '../text/safe.ts'

const MAX_MESSAGE_LENGTH = 1000

/** The server quotes the whole patched object before the cause. That buries the cause, and makes equal ones differ. */
const QUOTED_OBJECT = /^.*? is invalid: patch: Invalid value: "[^"\\]*(?:\\.[^"\\]*)*": /

const DENIED_BY_RBAC = /^[^:]*(:[^ ]+)* is forbidden: User "[^"]*" cannot /

/**
 * An error's message, fit for a status or a log: the values of `input` are hidden. The server's words about a Secret
 * may quote it whole, so for a Secret only the code, reason and fields are kept.
 */
export function safeMessage(error: Error, target: Identity & Pick<Target, 'creates'>, input?: Json): string {
  if (!(error instanceof ApiError) || error.code === 0) return clip(error.message, MAX_MESSAGE_LENGTH)
  const precedesAdmission =
    (error.code === 403 && DENIED_BY_RBAC.test(error.message)) || (error.code === 404 && !isGone(error))
  if (precedesAdmission) return clip(error.message, MAX_MESSAGE_LENGTH)
  if (!isType(target.creates?.resource ?? target.resource, SECRETS)) {
    return clip(redact(error.message.replace(QUOTED_OBJECT, 'the patch does not fit: '), input), MAX_MESSAGE_LENGTH)
  }
  const fields = (error.details?.causes ?? []).flatMap(({ field, reason }) =>
    field ? [`${field}: ${reason ?? 'invalid'}`] : [],
  )
  return clip([`the server answered ${error.code} ${error.reason}`, ...fields].join('; '), MAX_MESSAGE_LENGTH)
}

/** Returns undefined if the target is not to blame for the error. */
export function toFailure(error: unknown, target: Identity, input?: Json): Failure | undefined {
  const reason = failureReason(error)
  return reason ? describeTarget(target, reason, safeMessage(error as Error, target, input)) : undefined
}

export function describeWarning(text: string, target: Identity, input?: Json): Failure {
  return describeTarget(target, 'Warning', clip(redact(text, input), MAX_MESSAGE_LENGTH))
}

function describeTarget({ resource, namespace, name }: Identity, reason: string, message: string): Failure {
  return { resource: resourceName(resource), namespace, name, reason, message }
}

function failureReason(error: unknown): string | undefined {
  if (error instanceof TargetFailure) return error.reason
  if (error instanceof ApiError) {
    const hasNoTargetToBlame = error.code === 0 && !isTransient(error)
    return hasNoTargetToBlame ? undefined : error.reason || `HTTP${error.code}`
  }
  if (error instanceof EvaluationError) return 'ExpressionFailed'
  return error instanceof InputError ? 'InvalidInput' : undefined
}
