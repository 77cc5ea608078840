import type { PlanProgress } from '../actions/planner.ts'
import { ignoredNamespaceFlags } from '../plan/namespaces.ts'
import type { Plan } from '../plan/plan.ts'
import { coordinatorWarning } from './cluster-info.ts'
import type { DefaultedRequest } from './draft.ts'
import { planBatch } from './pipeline.ts'
import type { Session } from './session.ts'

/** What the user is asked to approve. */
export interface PlanPreview {
  draft: DefaultedRequest
  plan: Plan
  context: string
  server: string
  inProcess: boolean
  /** The cluster-wide cap, where it applies and is known. */
  clusterCap?: number
  warnings: string[]
}

/** What will be done with the plan, which decides the rights to check for. */
export type Purpose = 'submit' | 'run here' | 'show'

/** Checks the user's rights and makes the plan. Changes nothing. */
export async function prepare(
  session: Session,
  draft: DefaultedRequest,
  purpose: Purpose,
  planning: PlanProgress = {},
): Promise<PlanPreview> {
  const dryRun = !draft.dryRun ? 'none' : purpose === 'show' ? 'client' : 'server'
  const planned = await planBatch(session, { request: draft, dryRun }, planning)
  const shownApart = ignoredNamespaceFlags(draft.wish.spec.targets ?? {}, planned.plan.header).length
  const warnings = planned.warnings.slice(shownApart).map(({ message }) => message)
  return { ...planned, draft, inProcess: session.inProcess, warnings }
}

export async function coordinatorWarnings({ kube }: Session): Promise<string[]> {
  const warning = await coordinatorWarning(kube)
  return warning ? [warning] : []
}
