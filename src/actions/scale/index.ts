import * as z from 'zod'
import { amount } from '../../api/fields.ts'
import type { Change } from '../../match/changes.ts'
import { change } from '../../match/changes.ts'
import { reportsScale } from '../../match/rollout.ts'
import type { Target } from '../../records/plan.ts'
import type { LiveObject, Success, TargetContext } from '../../target/context.ts'
import { applyEdit } from '../../target/edit.ts'
import { restoreFields } from '../../target/restore.ts'
import { untilScaled } from '../../target/workload-checks.ts'
import { integerFlag } from '../../text/flags.ts'
import { InputError } from '../../text/input-error.ts'
import { fieldAt } from '../../text/json.ts'
import { readResources } from '../command.ts'
import type { Right } from '../definition.ts'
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

interface Waiting {
  wait: boolean
  failFast?: boolean
}

export const scale = defineAction({
  schema: z
    .object({
      replicas: amount().describe('The number of replicas.'),
      wait: waitOption('each workload has that many ready'),
      failFast: failFastOption,
    })
    .describe('Set the number of replicas.'),
  selection: 'filtered types',
  waiting: 'own',
  sample: { about: 'Scale Deployments to zero.', options: { replicas: 0 }, selects: 'reports' },

  command: {
    usage: 'RESOURCES --replicas N',
    summary: 'Scale workloads, with a cap on those in progress',
    example: 'scale deploy -n staging --all --replicas 0 --name weekend',
    flags: {
      replicas: integerFlag([0], {
        describe: 'The number of replicas',
        form: { label: 'Replicas', placeholder: 'a number' },
      }),
      wait: waitFlag('each workload has that many ready'),
      'fail-fast': FAIL_FAST_FLAG,
    },
    form: { suits: ({ subresources }) => subresources.includes('scale') },
    read(line) {
      const resources = readResources(line)
      const { replicas } = line.flags
      if (replicas === undefined) throw new InputError('scale needs --replicas N')
      return { resources, options: { replicas, ...readWaitingFlags(line.flags) } }
    },
  },

  undo: {
    secretValues: false,
    canAwait: reportsScale,
    rights: scaleRights,
    restore(target, context, options) {
      const edit = restoreFields(target, context, { subresource: 'scale' })
      return awaitScale(edit, target, context, Number(target.changes?.[0]?.after), options)
    },
  },

  configure: ({ replicas, ...waiting }) => ({
    policy: {
      capCounts: waiting.wait ? 'objects' : 'jobs',
      defaultMaxFailures: 0,
      defaultTargetTimeout: '10m',
      defaultNamespaces: 'current',
      skipsNothing: false,
      requestsPerTarget: 2,
      changedWord: 'changed',
    },
    detail: `to ${replicas}`,
    rights: scaleRights(waiting),
    otherRights: () => podRights(waiting.wait),
    whyUnsupported: (type) =>
      waiting.wait && !reportsScale(type)
        ? 'has no standard way to say that it has scaled: add --wait=false'
        : undefined,
    sideEffects: () => ({ workloadChange: () => ({ replicas }), pacingHint: WAIT_HINT }),
    executor: {
      kind: 'worker',
      start: () => ({
        recordsIntents: true,
        apply: (target, context) =>
          awaitScale(setReplicas(target, context, replicas), target, context, replicas, waiting),
      }),
    },
  }),
})

function scaleRights({ wait }: Waiting): Right[] {
  return [{ verbs: ['get'] }, { verbs: ['get', 'patch'], subresource: 'scale' }, ...(wait ? [WATCH] : [])]
}

function setReplicas(target: Target, context: TargetContext, replicas: number): Promise<Success> {
  function propose(live: LiveObject): Change[] {
    const present = fieldAt(live, 'spec', 'replicas')
    return present === replicas ? [] : [change(['spec', 'replicas'], present, replicas)]
  }
  return applyEdit(target, context, { subresource: 'scale', propose })
}

async function awaitScale(
  edit: Promise<Success>,
  target: Target,
  context: TargetContext,
  replicas: number,
  { wait, failFast }: Waiting,
): Promise<Success> {
  const outcome = await edit
  // A workload that already asks for this number may not have reached it. An undo may hold types that cannot say.
  if (wait && (outcome === 'changed' || outcome === 'unchanged') && reportsScale(target.resource)) {
    const scalesUp = Number(context.intent?.changes?.[0]?.before ?? replicas) < replicas
    await context.observe(target, untilScaled(target, { replicas, scalesUp, failFast }), { withPods: true })
  }
  return outcome
}
