import { type Rule, rule } from '../../api/rbac.ts'
import type { ObjectGate } from '../../records/plan.ts'

/** What reading gates needs in one namespace, which need not be one of the targets'. */
export interface GateRights {
  /** Undefined for the whole cluster. */
  namespace?: string
  rules: Rule[]
}

export function gateRights(gates: ObjectGate[] = []): GateRights[] {
  const objects = gates.flatMap((gate) => gate.objects)
  return [...new Set(objects.map(({ namespace }) => namespace))].map((namespace) => ({
    namespace,
    rules: objects
      .filter((one) => one.namespace === namespace)
      .map(({ resource, name }) => (name ? rule(resource, ['get'], { names: [name] }) : rule(resource, ['list']))),
  }))
}
