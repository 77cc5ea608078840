import type { Verdict } from '../match/rollout.ts'
import type { Identity } from '../records/plan.ts'
import type { Judge, Live, Pods } from './action.ts'

export const DELETED: Verdict = {
  state: 'failed',
  reason: 'Deleted',
  message: 'someone else deleted it while it was awaited',
}

/** Judges the object with this UID. Its absence, or another in its place, is a failure. */
export function whileItExists(target: Pick<Identity, 'uid'>, judge: (object: Live, pods: Pods) => Verdict): Judge {
  return (object, pods) => (object?.metadata.uid === target.uid ? judge(object, pods) : DELETED)
}

export function untilGone(target: Pick<Identity, 'uid'>): Judge {
  return (object) => {
    if (object?.metadata.uid !== target.uid) return { state: 'done', message: 'gone' }
    const finalizers = object.metadata.finalizers ?? []
    return {
      state: 'progressing',
      message: finalizers.length ? `held by finalizers ${finalizers.join(', ')}` : 'still terminating',
    }
  }
}
