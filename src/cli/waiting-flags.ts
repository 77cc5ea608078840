import { InputError } from '../text/input-error.ts'
import type { Invocation } from './invocation.ts'

/** Reads --wait and --fail-fast. `canWait` is false where the batch has nothing whose end can be awaited. */
export function readWaitingFlags({ flags }: Invocation, canWait = true): { wait?: boolean; failFast?: true } {
  const wait = flags.switch('wait')
  if (!flags.switch('fail-fast')) return { wait }
  if (wait === false || !canWait) {
    throw new InputError(
      '--fail-fast needs a rollout to wait for, and this batch waits for none',
      canWait ? 'Leave out --fail-fast or --wait=false.' : 'Leave out --fail-fast.',
    )
  }
  return { wait, failFast: true }
}
