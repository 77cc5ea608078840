import type { ActionOptions } from '../api/action.ts'
import { isConflict } from '../kube/errors.ts'
import type { Identity } from '../records/plan.ts'
import { type Action, type Context, type Live, pathOf, type Success, WATCH } from './action.ts'
import { untilGone } from './judges.ts'
import { readSelected, unlessTargetGone, untilNoConflict } from './live.ts'

type Options = ActionOptions['delete']

const POLICIES = { background: 'Background', foreground: 'Foreground', orphan: 'Orphan' }

export const remove: Action<Options> = {
  rights: ({ wait }) => [{ verbs: ['get', 'delete'] }, ...(wait ? [WATCH] : [])],

  start: (options) => ({
    async apply(target, context) {
      try {
        // With a filter, only the very version that was seen to match may go.
        return await deleteObject(target, context, options, context.filter && target.resourceVersion)
      } catch (error) {
        if (!isConflict(error)) throw error
      }
      return untilNoConflict(async (guarded) => {
        const live = await readSelected(target, context)
        if (typeof live === 'string') return live
        // A delete can test no field, so a busy object goes on the strength of this read.
        return deleteObject(target, context, options, guarded ? undefined : live.metadata.resourceVersion)
      })
    },
  }),
}

export async function deleteObject(
  target: Identity,
  context: Context,
  { cascade, gracePeriod, wait }: Options,
  resourceVersion?: string,
): Promise<Success> {
  const answer = await unlessTargetGone(
    target,
    context.send<Partial<Live>>({
      method: 'DELETE',
      path: pathOf(target),
      metadataOnly: true,
      body: {
        preconditions: { uid: target.uid, resourceVersion },
        propagationPolicy: POLICIES[cascade],
        gracePeriodSeconds: gracePeriod,
      },
    }),
  )
  if (!answer) return 'gone'
  context.preview('deleted')
  if (wait && answer.metadata?.deletionTimestamp) await context.observe(target, untilGone(target))
  return 'changed'
}
