// `wait` and `failFast` in an action's own options, where restart, scale, delete and undo had them before `spec.waiting`.

import * as z from 'zod'
import type { Targets } from '../api/spec.ts'
import { omitIfEmpty, type Waiting } from '../api/waiting.ts'
import type { ApiResource } from '../kube/discovery.ts'
import { type Flag, switchFlag } from '../text/flags.ts'

export const waitOption = (until: string): z.ZodDefault<z.ZodBoolean> =>
  z.boolean().default(true).describe(`Wait until ${until}.`)
// It has no default, which a CRD from before this field would refuse in every batch.
export const failFastOption = z
  .boolean()
  .optional()
  .describe("While waiting, fail a target at a failed image pull or a container's third restart.")

/** Replaces the shared flag in the help. */
export const waitFlag = (until: string): Flag<boolean | undefined> =>
  switchFlag({ describe: `Wait until ${until} (default true)` })

/** Moves what the action's options can hold out of `spec.waiting`, so that an older CRD takes the request. */
export function splitOwnWait({ wait, failFast, ...rest }: Waiting = {}): {
  own: Pick<Waiting, 'wait' | 'failFast'>
  waiting?: Waiting
} {
  if (wait === false) return { own: { wait }, waiting: omitIfEmpty({ ...rest, failFast }) }
  return { own: omitIfEmpty({ wait, failFast }) ?? {}, waiting: omitIfEmpty(rest) }
}

/** Whether a category, such as `all`, selects the type. Restart and scale take a custom type only by its own name. */
export function isInNamedCategory({ categories }: ApiResource, { resources = [] }: Targets): boolean {
  return resources.some((name) => categories.includes(name))
}
