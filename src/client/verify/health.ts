// All that verification knows about health: it judges an object once, by the rule with which the batch waited for it.
import { isType, SECRETS } from '../../api/resources.ts'
import type { Waiting } from '../../api/waiting.ts'
import { isBuiltInWorkload } from '../../match/rollout.ts'
import { isAwaitedChange } from '../../target/awaited-changes.ts'
import type { Expected, LiveObject } from '../../target/context.ts'
import { compileDoneRule, untilDone } from '../../target/done-check.ts'
import type { DoneTarget } from '../../target/read-back.ts'

/** Says what is wrong with the object, or nothing if it is healthy, or the batch did not wait for it. */
export type HealthCheck = (
  done: DoneTarget,
  object: LiveObject,
  expected: Pick<Expected, 'progress'>,
) => { reason: string; message: string } | undefined

export async function compileHealthCheck(waiting: Waiting): Promise<HealthCheck> {
  const rule = await compileDoneRule(waiting)

  function wasAwaited({ target: { resource: type }, changes, isNew }: DoneTarget, object: LiveObject): boolean {
    if (!waiting.onlyAfter) return true
    return changes.length || isNew
      ? isAwaitedChange(waiting.onlyAfter, { type, object, changes, isNew })
      : isBuiltInWorkload(type)
  }

  return (done, object, expected) => {
    if (!wasAwaited(done, object)) return undefined
    const { target } = done
    const { state, reason, message } = untilDone({ ...target, uid: object.metadata.uid }, rule, expected)(object)
    if (state === 'done') return undefined
    // The verdict on a condition quotes the value that it found.
    const shown = isType(target.resource, SECRETS) ? 'it does not meet the conditions of the batch' : message
    return { reason: reason ?? 'NotReady', message: shown }
  }
}
