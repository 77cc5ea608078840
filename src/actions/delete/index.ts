import * as z from 'zod'
import { amount } from '../../api/fields.ts'
import { choiceFlag, integerFlag } from '../../text/flags.ts'
import { allows, readResources } from '../command.ts'
import { defineAction } from '../definition.ts'
import { WATCH, waitFlag, waitOption } from '../waiting.ts'
import { deleteSelected } from './apply.ts'

const CASCADES = ['background', 'foreground', 'orphan'] as const

export const deleteAction = defineAction({
  schema: z
    .object({
      cascade: z.enum(CASCADES).default('background').describe('What becomes of dependents.'),
      gracePeriod: amount().optional().describe("Seconds to terminate in. If absent, the object's own."),
      wait: waitOption('each object is gone'),
    })
    .describe('Delete each object.'),
  selection: 'filtered types',
  waiting: 'own',
  sample: { about: 'Delete scratch ConfigMaps.', options: {}, selects: 'scratch' },

  command: {
    usage: 'RESOURCES',
    summary: 'Delete objects',
    note: "It deletes --max-parallel times --concurrency objects at once, and ignores disruption budgets. To replace a workload's pods at its own pace, use restart.",
    example: `delete jobs -A --where 'age > duration("720h")'`,
    flags: {
      cascade: choiceFlag(CASCADES, { value: 'HOW', describe: 'What becomes of dependents (default background)' }),
      'grace-period': integerFlag([-1], {
        value: 'SECONDS',
        describe: "Time to terminate in (the object's own by default)",
      }),
      wait: waitFlag('each object is gone'),
    },
    form: { suits: allows('delete') },
    read(line) {
      const { cascade, wait, 'grace-period': seconds = -1 } = line.flags
      // As in kubectl: -1 is the object's own, and 0 without --force is 1, so that a pod is still stopped before it goes.
      const gracePeriod = seconds < 0 ? undefined : Math.max(1, seconds)
      return { options: { cascade, gracePeriod, wait }, resources: readResources(line) }
    },
  },

  configure: (options) => ({
    policy: {
      capCounts: 'jobs',
      defaultMaxFailures: 0,
      defaultTargetTimeout: '10m',
      defaultNamespaces: 'current',
      skipsNothing: false,
      requestsPerTarget: 1,
      changedWord: 'deleted',
    },
    rights: [{ verbs: ['get', 'delete'] }, ...(options.wait ? [WATCH] : [])],
    sideEffects: () => ({ deletion: options }),
    executor: {
      kind: 'worker',
      start: () => ({ apply: (target, context) => deleteSelected(target, context, options) }),
    },
  }),
})
