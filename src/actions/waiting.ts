// The options, flags and rights of the actions that wait for a workload.

import * as z from 'zod'
import { rule } from '../api/rbac.ts'
import { PODS } from '../api/resources.ts'
import type { Flag } from '../text/flags.ts'
import { switchFlag } from '../text/flags.ts'
import { InputError } from '../text/input-error.ts'
import type { OtherRights, Right } from './definition.ts'

export const WATCH: Right = { verbs: ['list', 'watch'] }
export const WAIT_HINT = 'Leave out --wait=false to have --max-parallel limit them.'
export const NO_WAIT_HINT =
  'Try a few first with --canary, or space the writes with --qps. Only restart and scale can wait.'

export const waitOption = (until: string): z.ZodDefault<z.ZodBoolean> =>
  z.boolean().default(true).describe(`Wait until ${until}.`)
// It has no default, which a CRD from before this field would refuse in every batch.
export const failFastOption = z
  .boolean()
  .optional()
  .describe("While waiting, fail a target at a failed image pull or a container's third restart.")

export const waitFlag = (until: string): Flag<boolean | undefined> =>
  switchFlag({ describe: `Wait until ${until} (default true)` })
export const FAIL_FAST_FLAG = switchFlag({
  describe: "Fail a rollout at a failed image pull or a container's third restart",
})

/** `canWait` is false where the batch has nothing whose end can be awaited. */
export function readWaitingFlags(
  { wait, 'fail-fast': failFast }: { wait?: boolean; 'fail-fast'?: boolean },
  canWait = true,
): { wait?: boolean; failFast?: true } {
  if (!failFast) return { wait }
  if (wait === false || !canWait) {
    throw new InputError(
      '--fail-fast needs a rollout to wait for, and this batch waits for none',
      canWait ? 'Leave out --fail-fast or --wait=false.' : 'Leave out --fail-fast.',
    )
  }
  return { wait, failFast }
}

/** A workload's pods show why it stalls. */
export function podRights(wait: boolean): OtherRights {
  return { optional: wait ? [rule(PODS, ['list', 'watch'])] : [] }
}
