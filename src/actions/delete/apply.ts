import type { LiveObject, Success, TargetContext } from '../../handling/context.ts'
import { objectPath } from '../../handling/context.ts'
import { hadNoEffect, readLive, readSelected, unlessTargetGone, untilNoConflict } from '../../handling/live.ts'
import { untilGone } from '../../handling/status-checks.ts'
import { isConflict } from '../../kube/errors.ts'
import type { Identity, Target } from '../../records/plan.ts'

export interface DeleteOptions {
  cascade: keyof typeof POLICIES
  gracePeriod?: number
  wait: boolean
}

const POLICIES = { background: 'Background', foreground: 'Foreground', orphan: 'Orphan' }

export async function deleteSelected(target: Target, context: TargetContext, options: DeleteOptions): Promise<Success> {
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
}

/** Leaves the wait to the batch. The intent keeps the object's slot if the worker dies just after the delete. */
export async function deleteInSlot(target: Target, context: TargetContext, options: DeleteOptions): Promise<Success> {
  const live = context.intent && (await readLive(target, context, { metadataOnly: true }))
  if (live?.metadata.deletionTimestamp) return 'changed'
  await context.recordIntent({})
  return deleteSelected(target, context, { ...options, wait: false }).catch((error: unknown) => {
    if (hadNoEffect(error)) context.withdrawIntent()
    throw error
  })
}

export async function deleteObject(
  target: Identity,
  context: TargetContext,
  options: DeleteOptions,
  resourceVersion?: string,
): Promise<Success> {
  const state = await sendDelete(target, context, options, resourceVersion)
  if (options.wait && state === 'terminating') {
    await context.observe(target, untilGone(target)).catch((error: unknown) => {
      // The intent tells the report that this object is being deleted, though it has not gone.
      context.amendIntent({})
      throw error
    })
  }
  return state === 'absent' ? 'gone' : 'changed'
}

export async function sendDelete(
  target: Identity,
  context: TargetContext,
  { cascade, gracePeriod }: DeleteOptions,
  resourceVersion?: string,
): Promise<'absent' | 'terminating' | 'deleted'> {
  const answer = await unlessTargetGone(
    target,
    context.send<Partial<LiveObject>>({
      method: 'DELETE',
      path: objectPath(target),
      metadataOnly: true,
      body: {
        preconditions: { uid: target.uid, resourceVersion },
        propagationPolicy: POLICIES[cascade],
        gracePeriodSeconds: gracePeriod,
      },
    }),
  )
  if (!answer) return 'absent'
  context.preview('deleted')
  return answer.metadata?.deletionTimestamp ? 'terminating' : 'deleted'
}
