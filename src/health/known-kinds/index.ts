// Rules for widely used kinds that the conventions would misjudge, or could not judge. A kind that follows the
// conventions, as most of Flux's, cert-manager's, Crossplane's and Knative's do, needs none.
import type { HealthRule } from '../rule.ts'
import { DATA_SERVICES } from './data-services.ts'
import { DELIVERY } from './delivery.ts'
import { NETWORKING } from './networking.ts'
import { OBSERVABILITY } from './observability.ts'
import { PLATFORM } from './platform.ts'

export const KNOWN_KINDS: HealthRule[] = [...DATA_SERVICES, ...DELIVERY, ...NETWORKING, ...OBSERVABILITY, ...PLATFORM]
