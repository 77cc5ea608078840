import type { PlanProgress, Reach, Scope } from '../actions/planner.ts'
import { readNamespaces } from '../api/namespaces.ts'
import { RELEASE } from '../api/release.ts'
import { makePlan, type Plan } from '../plan/plan.ts'
import { resolveRequest } from '../plan/scope.ts'
import { requireRights, submissionNeeds, toNeeds } from './access.ts'
import type { DefaultedRequest } from './draft.ts'
import { planWarnings } from './plan-warnings.ts'
import { actionRights, createsObjects, type Rights, reachOfPlan, withPlanning, workerRights } from './rights.ts'
import { readCoordinator, readSettings, type Session } from './session.ts'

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
  const { kube, store, inProcess } = session
  const scope = await resolveRequest(kube, store, draft)
  if (purpose === 'submit') await readNamespaces(kube, [draft.batchNamespace], false)
  const check = (reach: Reach): Promise<void> => requireRights(kube, needsFor(draft, scope, reach, purpose))
  // Where new objects go is known only from the plan.
  const creates = createsObjects(draft.spec)
  if (!creates) await check(scope.reach)
  const plan = await makePlan(scope, planning)
  if (creates) await check(reachOfPlan(draft.spec, plan.header))

  const settings = inProcess ? undefined : await readSettings(kube)
  const warnings = [
    ...(await planWarnings(kube, scope, plan)),
    ...(purpose === 'submit' ? await coordinatorWarnings(session) : []),
  ]
  return {
    draft,
    plan,
    context: kube.context,
    server: kube.server,
    inProcess,
    clusterCap: settings?.maxRunningJobs,
    warnings,
  }
}

function needsFor(
  { spec, name, batchNamespace, ownAccount }: DefaultedRequest,
  scope: Scope,
  reach: Reach,
  purpose: Purpose,
): ReturnType<typeof toNeeds> {
  const none: Rights = { home: [], namespaced: [], namespaces: scope.namespaces, cluster: [] }
  const planning = toNeeds({ ...withPlanning(none, scope), home: [] }, batchNamespace)
  if (purpose === 'show') return planning
  if (purpose === 'run here') return [...planning, ...toNeeds(actionRights(spec, reach), batchNamespace)]
  return [
    ...planning,
    ...submissionNeeds(spec, batchNamespace, ownAccount ? workerRights(spec, name, reach) : undefined),
  ]
}

export async function coordinatorWarnings({ kube }: Session): Promise<string[]> {
  const { alive, release } = await readCoordinator(kube)
  if (!alive) return ['no coordinator is running, so batches will wait for one: see "kubectl concur check"']
  return release === RELEASE
    ? []
    : [`the coordinator is version ${release} and this plugin is ${RELEASE}: "kubectl concur install" makes them match`]
}
