import type { Verdict } from '../../match/rollout.ts'
import { statusMessage } from '../../match/status-message.ts'
import type { LiveObject, StatusCheck } from '../../target/context.ts'
import { untilGone, whileItExists } from '../../target/status-checks.ts'
import { InputError } from '../../text/input-error.ts'
import type { CreateOptions } from './index.ts'

export interface Awaited {
  check(uid: string): StatusCheck
  hasFailed(object: LiveObject): boolean
}

/** Turns `--for` and `--fail-on` into a status check for created objects. */
export async function awaitedBy(options: CreateOptions): Promise<Awaited | undefined> {
  if (options.for === undefined) {
    if (options.failOn !== undefined)
      throw new InputError('--fail-on needs --for', 'Without --for, create does not wait.')
    return undefined
  }
  const { parseCondition } = await import('../../match/condition.ts')
  const success = parseCondition(options.for)
  const failure = options.failOn === undefined ? undefined : parseCondition(options.failOn)
  if (failure?.kind === 'create') throw new InputError('--fail-on create would fail every target')
  const hasFailed = (object: LiveObject): boolean => failure?.kind === 'state' && failure.holds(object)

  function verdict(object: LiveObject): Verdict {
    const own = statusMessage(object)
    if (failure && hasFailed(object))
      return { state: 'failed', reason: 'ObjectFailed', message: own ?? failure.describe(object) }
    if (success.kind !== 'delete' && success.holds(object)) return { state: 'done', message: success.text }
    return { state: 'progressing', message: [success.describe(object), own].filter(Boolean).join('; ') }
  }

  return {
    hasFailed,
    check(uid) {
      if (success.kind !== 'delete') return whileItExists({ uid }, verdict)
      return (object) => (object?.metadata.uid === uid ? verdict(object) : untilGone({ uid })(object))
    },
  }
}
