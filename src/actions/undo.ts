import type { ActionOptions } from '../api/action.ts'
import { type Change, parseValues } from '../match/changes.ts'
import { rebase } from '../match/rebase.ts'
import { type Action, type Live, TargetFailure } from './action.ts'
import { applyEdit } from './edit.ts'
import { scaleRights, scaleTo } from './scale.ts'
import { podRights } from './workload-judges.ts'

export const undo: Action<ActionOptions['undo']> = {
  rights: ({ of, subresource, wait }) =>
    of === 'scale' ? scaleRights({ wait }) : [{ verbs: ['get', 'patch'], subresource }],
  optionalRights: ({ of, wait }) => podRights({ wait: wait && of === 'scale' }),

  start: ({ of, subresource, wait, failFast }) => ({
    remembers: true,
    inputValues: ({ changes = [] }) => changes.flatMap(parseValues).filter((value) => value !== undefined),
    apply(target, context) {
      const { changes = [] } = target
      const check = (live: Live): Change[] => restoringChanges(live, changes)
      const replicas = changes.find(({ path }) => path.join('.') === 'spec.replicas')
      if (replicas && (of === 'scale' || subresource === 'scale')) {
        return scaleTo(target, context, {
          replicas: Number(replicas.after),
          wait: wait && of === 'scale',
          failFast,
          check,
        })
      }
      return applyEdit(target, context, {
        subresource,
        metadataOnly: of !== 'patch',
        propose: check,
      })
    },
  }),
}

/** The way back from the object's present state. What others have added to the same map or list stays. */
function restoringChanges(live: Live, recorded: Change[]): Change[] {
  const { changes, conflicts } = rebase(recorded, live)
  if (!conflicts.length) return changes
  throw new TargetFailure(
    'ChangedSince',
    `someone else has changed ${conflicts.join(', ')} since, so it was left alone`,
  )
}
