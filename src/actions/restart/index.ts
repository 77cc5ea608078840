import * as z from 'zod'
import { lastRestart, RESTARTED_AT } from '../../match/pods.ts'
import { cannotRollOut, rollsOut } from '../../match/rollout.ts'
import type { Target } from '../../records/plan.ts'
import type { Success, TargetContext } from '../../target/context.ts'
import { TargetFailure } from '../../target/context.ts'
import { applyEdit } from '../../target/edit.ts'
import { untilRestarted } from '../../target/workload-checks.ts'
import { readResources } from '../command.ts'
import { defineAction } from '../definition.ts'
import {
  FAIL_FAST_FLAG,
  failFastOption,
  podRights,
  readWaitingFlags,
  WAIT_HINT,
  WATCH,
  waitFlag,
  waitOption,
} from '../waiting.ts'

export const restart = defineAction({
  schema: z
    .object({ wait: waitOption('each rollout ends'), failFast: failFastOption })
    .describe('Restart Deployments, StatefulSets and DaemonSets.'),
  selection: 'types',
  waiting: 'own',
  sample: { about: 'Restart Deployments.', options: {}, selects: 'web' },

  command: {
    usage: 'RESOURCES',
    summary: 'Restart workloads, with a cap on the rollouts in progress',
    example: 'restart deploy,sts,ds -A --max-parallel 20',
    flags: { wait: waitFlag('each rollout ends'), 'fail-fast': FAIL_FAST_FLAG },
    form: { suits: rollsOut },
    read: (line) => ({ resources: readResources(line), options: readWaitingFlags(line.flags) }),
  },

  configure: (options) => ({
    policy: {
      capCounts: options.wait ? 'objects' : 'jobs',
      defaultMaxFailures: 0,
      defaultTargetTimeout: '10m',
      defaultNamespaces: 'current',
      skipsNothing: false,
      requestsPerTarget: 2,
      changedWord: 'restarted',
    },
    rights: [{ verbs: ['get', 'patch'] }, ...(options.wait ? [WATCH] : [])],
    otherRights: () => podRights(options.wait),
    whyUnsupported: (type) =>
      rollsOut(type) ? undefined : 'cannot be restarted: only Deployments, StatefulSets and DaemonSets can',
    sideEffects: () => ({ workloadChange: () => ({ template: true }), pacingHint: WAIT_HINT }),
    executor: {
      kind: 'worker',
      start: () => ({ recordsIntents: true, apply: (target, context) => restartWorkload(target, context, options) }),
    },
  }),
})

async function restartWorkload(
  target: Target,
  context: TargetContext,
  { wait, failFast }: { wait: boolean; failFast?: boolean },
): Promise<Success> {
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
}
