import { PlanError } from '../actions/planner.ts'
import { ApiError } from '../kube/errors.ts'
import { UnknownResourceError } from '../kube/resource-names.ts'
import { makePlan } from '../plan/plan.ts'
import { resolveRequest } from '../plan/scope.ts'
import { uploadPlan } from '../plan/upload.ts'
import { InputError } from '../text/input-error.ts'
import type { AttemptResult } from './journal.ts'
import type { Shift } from './shift.ts'

/** Plans a Batch that came without a plan, with the rights of the Job. */
export async function runPlanning({ kube, store, orders, journal }: Shift): Promise<AttemptResult> {
  const { spec, metadata } = orders.batch
  await journal.save()
  const request = {
    spec,
    input: await store.getInput(orders.batch),
    defaultNamespace: metadata.namespace,
    batchNamespace: metadata.namespace,
  }
  try {
    const plan = await makePlan(await resolveRequest(kube, store, request), { signal: orders.leave })
    await uploadPlan(store, metadata, plan)
    return { state: 'done', plan: plan.summary, ...plan.status }
  } catch (error) {
    const refused = error instanceof ApiError && error.code === 403
    if (!refused && ![InputError, PlanError, UnknownResourceError].some((type) => error instanceof type)) throw error
    return { state: 'stopped', error: { reason: 'PlanFailed', message: (error as Error).message } }
  }
}
