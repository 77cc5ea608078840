import type { Change } from '../match/changes.ts'
import type { Outcome } from './counts.ts'

/** What became of one target, or in a dry run what would. */
export interface TargetResult {
  /** As kubectl names the type, such as "deployments.apps". */
  resource: string
  namespace: string
  name: string
  uid: string
  outcome: Outcome | 'pending'
  reason?: string
  message?: string
  changes?: Change[]
}
