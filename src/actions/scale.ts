import type { ActionOptions } from '../api/action.ts'
import { change } from '../match/changes.ts'
import { scaleVerdict } from '../match/rollout.ts'
import type { Target } from '../records/plan.ts'
import { type Action, type Context, type Live, type Right, type Success, WATCH } from './action.ts'
import { applyEdit } from './edit.ts'
import { whileItExists } from './judges.ts'

export function scaleRights({ wait }: { wait: boolean }): Right[] {
  return [{ verbs: ['get'] }, { verbs: ['get', 'patch'], subresource: 'scale' }, ...(wait ? [WATCH] : [])]
}

export const scale: Action<ActionOptions['scale']> = {
  rights: scaleRights,
  start: (options) => ({ remembers: true, apply: (target, context) => scaleTo(target, context, options) }),
}

export async function scaleTo(
  target: Target,
  context: Context,
  { replicas, wait, check }: ActionOptions['scale'] & { check?(live: Live): void },
): Promise<Success> {
  const outcome = await applyEdit(target, context, {
    subresource: 'scale',
    propose(live) {
      check?.(live)
      const present = (live.spec as { replicas: number }).replicas
      return present === replicas ? [] : [change(['spec', 'replicas'], present, replicas)]
    },
  })
  if (wait && outcome === 'changed') {
    await context.observe(
      target,
      whileItExists(target, (object) => scaleVerdict(target.resource.kind, object, replicas)),
    )
  }
  return outcome
}
