// The order in which objects need each other. They are made again in this order, and deleted in its reverse.
import { CRDS, isType, NAMESPACES, PERSISTENT_VOLUMES, PODS } from '../../api/resources.ts'
import { formatApiVersion, type Resource } from '../../kube/paths.ts'
import { isBuiltIn } from '../../match/normalised.ts'
import type { Target } from '../../records/plan.ts'
import type { LiveObject } from '../../target/context.ts'
import { isTokenSecret } from './manifest.ts'

const LEVELS = {
  /** What other objects live in, or are bound to. */
  container: 0,
  /** What pods refer to, among others. */
  plain: 1,
  /** What is refused or removed without a plain object, such as its ServiceAccount or its role. */
  consumer: 2,
  /** Their controllers, which answer their webhooks and remove their finalizers, may be consumers. */
  custom: 3,
}
/** Owners may form a cycle. */
const MAX_LEVEL = 12

export function describeNeeds(type: Resource, object: LiveObject): NonNullable<Target['needs']> {
  return { level: levelOfType(type, object), owners: object.metadata.ownerReferences?.map(({ uid }) => uid) ?? [] }
}

function levelOfType(type: Resource, object: LiveObject): number {
  if ([NAMESPACES, CRDS, PERSISTENT_VOLUMES].some((one) => isType(type, one))) return LEVELS.container
  if (!isBuiltIn(formatApiVersion(type))) return LEVELS.custom
  const makesPods = isType(type, PODS) || ['apps', 'batch'].includes(type.group)
  return makesPods || type.kind.endsWith('RoleBinding') || isTokenSecret(type, object) ? LEVELS.consumer : LEVELS.plain
}

export interface Levels {
  /** Above the level of each owner that is among the targets. */
  of(target: Target): number
  /** The targets that own others, by UID. */
  owners: ReadonlyMap<string, Target>
}

/** Reads the targets twice, so that only those that own others are kept in memory. */
export function findLevels(targets: Iterable<Target>): Levels {
  const referenced = new Set<string>()
  for (const { needs } of targets) for (const uid of needs?.owners ?? []) referenced.add(uid)
  const owners = new Map<string, Target>()
  if (referenced.size) for (const target of targets) if (referenced.has(target.uid)) owners.set(target.uid, target)

  const levels = new Map<string, number>()
  const of = ({ needs }: Target): number => {
    const below = (needs?.owners ?? []).map((uid) => levels.get(uid) ?? -1)
    return Math.min(MAX_LEVEL, Math.max(needs?.level ?? LEVELS.plain, ...below.map((level) => level + 1)))
  }
  for (let pass = 0; pass < MAX_LEVEL; pass++) for (const [uid, owner] of owners) levels.set(uid, of(owner))
  return { of, owners }
}
