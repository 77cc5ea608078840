import type { ActionOptions } from '../api/action.ts'
import { lastRestart, RESTARTED_AT } from '../match/pods.ts'
import { cannotRollOut } from '../match/rollout.ts'
import { type Action, TargetFailure, WATCH } from './action.ts'
import { applyEdit } from './edit.ts'
import { podRights, untilRestarted } from './workload-judges.ts'

export const restart: Action<ActionOptions['restart']> = {
  rights: ({ wait }) => [{ verbs: ['get', 'patch'] }, ...(wait ? [WATCH] : [])],
  optionalRights: podRights,

  start: ({ wait, failFast }) => ({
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
      if (wait && outcome === 'changed') {
        // After a retry, the rollout may be that of an earlier round's write.
        const written = JSON.parse(context.intent?.changes?.[0]?.after ?? now)
        await context.observe(target, untilRestarted(target, written, failFast), { withPods: true })
      }
      return outcome
    },
  }),
}
