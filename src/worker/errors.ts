import type { Failure } from '../api/causes.ts'
import { EvaluationError } from '../cel/evaluation-error.ts'
import { TargetFailure } from '../handling/context.ts'
import type { Handler } from '../handling/handler.ts'
import { messageRedactor, type SecretTarget, type SentValues, writesSecret } from '../handling/secrets.ts'
import { ApiError, isGone, isTransient } from '../kube/errors.ts'
import { resourceName } from '../kube/paths.ts'
import type { Target } from '../records/plan.ts'
import { InputError } from '../text/input-error.ts'
import { foldLines } from '../text/message-lines.ts'
import type { Redactor } from '../text/redact.ts'
import { clip } from '../text/safe.ts'

const MAX_MESSAGE_LENGTH = 1000
const WARNING_OF_SECRET = 'its text is hidden, as it may quote the Secret. kubectl --dry-run=server shows it'

/** The server quotes the whole patched object before the cause. That buries the cause, and makes equal ones differ. */
const QUOTED_OBJECT = /^.*? is invalid: patch: Invalid value: "[^"\\]*(?:\\.[^"\\]*)*": /

const DENIED_BY_RBAC = /^[^:]*(:[^ ]+)* is forbidden: User "[^"]*" cannot /

/**
 * An error's message, fit for a status or a log. The server's words about a Secret may quote it whole, so for a Secret
 * only the code, reason and fields are kept.
 */
export function safeMessage(error: Error, target: SecretTarget, sent?: SentValues): string {
  return clip(withoutSecrets(error, target, sent), MAX_MESSAGE_LENGTH)
}

function withoutSecrets(error: Error, target: SecretTarget, sent?: SentValues): string {
  // Concur's own failures quote the names of fields, and the status of an object or its pods.
  if (!(error instanceof ApiError)) return messageRedactor(target, sent, { ownWords: true })(error.message)
  const precedesAdmission =
    error.code === 0 ||
    (error.code === 403 && DENIED_BY_RBAC.test(error.message)) ||
    (error.code === 404 && !isGone(error))
  if (precedesAdmission) return error.message
  if (!writesSecret(target))
    return messageRedactor(target, sent)(error.message.replace(QUOTED_OBJECT, 'the patch does not fit: '))
  const fields = (error.details?.causes ?? []).flatMap(({ field, reason }) =>
    field ? [`${field}: ${reason ?? 'invalid'}`] : [],
  )
  const summary = [`the server answered ${error.code} ${error.reason}`, ...fields].join('; ')
  return messageRedactor(target, { secrets: sent?.secrets })(summary)
}

/** Returns undefined if the target is not to blame for the error. */
export function toFailure(error: unknown, target: SecretTarget, sent?: SentValues): Failure | undefined {
  const reason = failureReason(error)
  return reason ? describeTarget(target, reason, safeMessage(error as Error, target, sent)) : undefined
}

export function describeWarning(text: string, target: SecretTarget, sent?: SentValues): Failure {
  const message = writesSecret(target) ? WARNING_OF_SECRET : messageRedactor(target, sent)(text)
  return describeTarget(target, 'Warning', clip(message, MAX_MESSAGE_LENGTH))
}

/** For what a target waits for. Most waits name nothing, so the values are gathered only when one does. */
export function problemRedactor(target: Target, handler: Handler): Redactor {
  let hide: Redactor | undefined
  return (message) => {
    hide ??= messageRedactor(target, handler.inputValues?.(target), { ownWords: true })
    return foldLines(hide(message))
  }
}

function describeTarget({ resource, namespace, name }: SecretTarget, reason: string, message: string): Failure {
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
