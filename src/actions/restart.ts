import type { ActionOptions } from '../api/action.ts'
import { cannotRollOut, rolloutVerdict } from '../match/rollout.ts'
import { type Action, type Live, TargetFailure, WATCH } from './action.ts'
import { applyEdit } from './edit.ts'
import { whileItExists } from './judges.ts'

const RESTARTED_AT = 'kubectl.kubernetes.io/restartedAt'

export const restart: Action<ActionOptions['restart']> = {
  rights: ({ wait }) => [{ verbs: ['get', 'patch'] }, ...(wait ? [WATCH] : [])],

  start: ({ wait }) => ({
    remembers: true,
    async apply(target, context) {
      const { kind } = target.resource
      // A write that timed out may land late, so every try of one round writes the same time.
      const { intent, round } = context
      const now = (intent?.round === round && intent.changes?.[0]?.after) || JSON.stringify(new Date().toISOString())
      const outcome = await applyEdit(target, context, {
        propose(live) {
          const obstacle = cannotRollOut(kind, live)
          if (obstacle) throw new TargetFailure(obstacle.reason, obstacle.message)
          const path = ['spec', 'template', 'metadata', 'annotations', RESTARTED_AT]
          return [{ path, before: JSON.stringify(lastRestart(live)), after: now }]
        },
      })
      if (wait && outcome === 'changed')
        await context.observe(
          target,
          whileItExists(target, (object) => rolloutVerdict(kind, object)),
        )
      return outcome
    },
  }),
}

function lastRestart(live: Live): string | undefined {
  const spec = live.spec as { template?: { metadata?: { annotations?: Record<string, string> } } } | undefined
  return spec?.template?.metadata?.annotations?.[RESTARTED_AT]
}
