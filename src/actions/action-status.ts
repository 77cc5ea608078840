import type { ActionStatus } from './definition.ts'

/** Picks the action's own fields out of a status or a checkpoint. Those that `latest` lacks keep their earlier value. */
export function pickActionStatus(latest: ActionStatus, earlier: ActionStatus = {}): ActionStatus {
  return { migrations: latest.migrations ?? earlier.migrations }
}
