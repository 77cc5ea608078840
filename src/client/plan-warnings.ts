import type { Kube } from '../kube/client.ts'
import { templateWarnings } from '../plan/creation.ts'
import type { Plan } from '../plan/plan.ts'
import type { Scope } from '../plan/scope.ts'

/** What the user should know before approving this plan. */
export async function planWarnings(_kube: Kube, scope: Scope, plan: Plan): Promise<string[]> {
  return templateWarnings(scope, [...plan.byNamespace.keys()])
}
