import type { Outcome } from '../api/counts.ts'
import type { Request } from '../kube/client.ts'
import type { KubeObject } from '../kube/objects.ts'
import type { TypeSchema } from '../kube/openapi.ts'
import { type Resource, resourcePath } from '../kube/paths.ts'
import type { Change } from '../match/changes.ts'
import type { PodSummary } from '../match/pods.ts'
import type { Verdict } from '../match/rollout.ts'
import type { Identity, Target } from '../records/plan.ts'
import type { Intent } from '../records/segments.ts'
import type { Json, JsonObject } from '../text/json.ts'

export type LiveObject = KubeObject & JsonObject
export type Success = Exclude<Outcome, 'failed'>

/** A workload's pods. Undefined until they have been listed. */
export type Pods = PodSummary[] | 'forbidden' | undefined

/** Judges an object as it now is; undefined when there is none. */
export type StatusCheck = (object: LiveObject | undefined, pods?: Pods) => Verdict

export interface Filter {
  /** Whether judging an object takes more than its metadata. */
  needsObject: boolean
  matches(target: Identity, live: LiveObject, context: TargetContext): Promise<boolean>
}

/** What the worker lends an action for one target. */
export interface TargetContext {
  round: number
  dryRun: boolean
  /** The selection's filter on objects, if it has one. */
  filter?: Filter
  /** What was last remembered for this target. Its write may have happened. */
  readonly intent: Intent | undefined
  /** One paced request, sent once. After a passing error, the worker calls `apply` again. */
  send<T = LiveObject>(request: Request): Promise<T>
  /** Resolves once the intent is stored. */
  recordIntent(intent: Omit<Intent, 'round'>): Promise<void>
  /** Replaces the intent with what its write came to. It is stored along with the target's outcome. */
  amendIntent(intent: Omit<Intent, 'round'>): void
  /** Withdraws the intent: its write did not happen. */
  withdrawIntent(): void
  /** Watches until the judge says done, and throws if it says failed or time runs out. */
  observe(target: Identity, judge: StatusCheck, options?: { withPods: boolean }): Promise<void>
  /** Whether the object existed at any time since that version. Undefined when the server no longer knows. */
  existedSince(target: Identity, resourceVersion: string): Promise<boolean | undefined>
  /** The type's OpenAPI schema, if the server publishes one. Read once for each worker. */
  schema(resource: Resource): Promise<TypeSchema | undefined>
  /** Says, in a dry run, what the write would do. */
  preview(effect: string | Change[]): void
}

export interface Handler {
  /** May be called again for the same target at any point, also by another worker, and must not repeat its effect. */
  apply(target: Target, context: TargetContext): Promise<Success>
  /** Called once the target's success is recorded. */
  cleanUp?(target: Target, context: TargetContext): Promise<void>
  /** The user's values that go to this target. They may be secret, so they are hidden in the server's messages. */
  inputValues?(target: Target): Json | undefined
  /** It reads and remembers before it writes, so it gains from having many targets under way. */
  recordsIntents?: boolean
}

/** A target failed for a reason of the action's own. */
export class TargetFailure extends Error {
  readonly reason: string
  /** Nothing that the action started is still under way. */
  readonly ended: boolean

  constructor(reason: string, message: string, { ended = true } = {}) {
    super(message)
    this.reason = reason
    this.ended = ended
  }
}

/** The worker is stopping, and the request was not sent. */
export class Stopped extends Error {}

export function objectPath({ resource, namespace, name }: Identity, subresource?: string): string {
  return resourcePath(resource, { namespace: namespace || undefined, name, subresource })
}

export function collectionPath({ resource, namespace }: Identity): string {
  return resourcePath(resource, { namespace: namespace || undefined })
}

export function nameSelector({ name }: Identity): string {
  return `metadata.name=${name.replace(/[\\,=]/g, '\\$&')}`
}
