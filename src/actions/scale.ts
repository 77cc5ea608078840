import type { ActionOptions } from '../api/action.ts'
import { change } from '../match/changes.ts'
import { reportsScale } from '../match/rollout.ts'
import type { Target } from '../records/plan.ts'
import { type Action, type Context, type Live, type Right, type Success, WATCH } from './action.ts'
import { applyEdit } from './edit.ts'
import { podRights, untilScaled } from './workload-judges.ts'

export function scaleRights({ wait }: { wait: boolean }): Right[] {
  return [{ verbs: ['get'] }, { verbs: ['get', 'patch'], subresource: 'scale' }, ...(wait ? [WATCH] : [])]
}

export const scale: Action<ActionOptions['scale']> = {
  rights: scaleRights,
  optionalRights: podRights,
  start: (options) => ({ remembers: true, apply: (target, context) => scaleTo(target, context, options) }),
}

export async function scaleTo(
  target: Target,
  context: Context,
  { replicas, wait, failFast, check }: ActionOptions['scale'] & { check?(live: Live): void },
): Promise<Success> {
  const outcome = await applyEdit(target, context, {
    subresource: 'scale',
    propose(live) {
      check?.(live)
      const present = (live.spec as { replicas: number }).replicas
      return present === replicas ? [] : [change(['spec', 'replicas'], present, replicas)]
    },
  })
  // A workload that already asks for this number may not have reached it. An undo may hold types that cannot say.
  if (wait && (outcome === 'changed' || outcome === 'unchanged') && reportsScale(target.resource)) {
    const scalesUp = Number(context.intent?.changes?.[0]?.before ?? replicas) < replicas
    await context.observe(target, untilScaled(target, { replicas, scalesUp, failFast }), { withPods: true })
  }
  return outcome
}
