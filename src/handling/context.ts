import type { Outcome } from '../api/counts.ts'
import type { Problem } from '../api/status.ts'
import type { Change } from '../diff/changes.ts'
import type { Verdict } from '../health/rollout.ts'
import type { Request, UpgradeConnection } from '../kube/client.ts'
import type { ApiError } from '../kube/errors.ts'
import type { KubeObject } from '../kube/objects.ts'
import type { TypeSchema } from '../kube/openapi.ts'
import { type Resource, resourcePath } from '../kube/paths.ts'
import type { PodSummary } from '../objects/pods.ts'
import type { Backup } from '../records/backup.ts'
import type { BackupRef } from '../records/backup-reader.ts'
import type { Output } from '../records/output.ts'
import type { Identity, Target } from '../records/plan.ts'
import type { Intent } from '../records/segments.ts'
import type { JsonObject } from '../text/json.ts'

export type LiveObject = KubeObject & JsonObject
export type Success = Exclude<Outcome, 'failed'>

/** A workload's pods. Undefined until they have been listed. */
export type Pods = PodSummary[] | 'forbidden' | undefined

/** Says whether an awaited object is done. `object` is undefined when it does not exist. */
export type StatusCheck = (object: LiveObject | undefined, pods?: Pods) => Verdict

export interface Filter {
  /** Whether `matches` needs more of an object than its metadata. */
  needsObject: boolean
  matches(target: Identity, live: LiveObject, context: TargetContext): Promise<boolean>
}

/** A set of objects. An empty namespace stands for all of them. The action's `otherRights` must allow reading it. */
export interface ObjectQuery extends Pick<Identity, 'resource' | 'namespace'> {
  labelSelector?: string
  fieldSelector?: string
  metadataOnly?: boolean
}

export interface ObjectList {
  items: LiveObject[]
  metadata: { resourceVersion: string }
}

export interface ListedCopy {
  object: LiveObject
  /** If the copy is from planning's snapshot: the resourceVersion that its type had reached when it was listed again. */
  takenAt?: string
}

export interface SetWatch<T> {
  /** What to keep of an object, so that a large set takes little memory. Undefined leaves the object out. */
  summarize(object: LiveObject): T | undefined
  /** Ends the watch by returning true. `summaries` is by UID, and undefined if `trouble` has prevented the first list. */
  until(summaries: ReadonlyMap<string, T> | undefined, trouble: ApiError | undefined): boolean
  /** Ends the watch without an error, as at a deadline. */
  signal?: AbortSignal
}

export interface ObserveOptions {
  /** Gives the check the object's pods: none, if it is neither a Pod nor something that has pods. */
  withPods?: boolean
  /** How long the check must go on saying done, with no container restart. It needs `withPods`. */
  stableForMs?: number
  /** Fails at a container's third restart in that time. */
  failFast?: boolean
}

/** What an action tells the wait that follows its write. */
export interface Expected {
  /** The object to await, if the plan has no UID for it. */
  uid?: string
  /** The batch has no business with this object, so it is not awaited. */
  skip?: boolean
  /** The action has deleted the object, which is done once it is gone. */
  deleted?: boolean
  /** What the batch did to the object. */
  written?: { changes: Change[]; isNew?: boolean }
  isUndo?: boolean
  /** The schema of its type has no status. */
  lacksStatus?: boolean
  /** Replaces the usual meaning of `--wait` for a built-in workload. */
  progress?: StatusCheck
  /** Asked once the object looks done: what it still waits for, if that takes a request to find out. */
  findPending?(object: LiveObject): Promise<string | undefined>
  /** Asked at the end: the requested changes that the object no longer holds. */
  findLost?(object: LiveObject): Change[] | Promise<Change[]>
}

/** What an action can do for one target. A wait throws Stopped when the worker must stop, and a dry run skips it. */
export interface TargetContext {
  round: number
  dryRun: boolean
  /** The manager that `send` names in every write. */
  fieldManager: string
  /** Aborts with Stopped once the worker may send no more requests. For slow work that is not a request. */
  signal: AbortSignal
  /** Only in a batch that waits. The wait follows `apply`, if that returns changed or unchanged. */
  waiting?: {
    failFast?: boolean
    /** Adds to what the wait knows of this target. */
    expect(expected: Expected): void
    /** Whether a `--fail-on` condition holds. */
    hasFailed(object: LiveObject): boolean
  }
  /** The selection's filter on objects, if it has one. */
  filter?: Filter
  /** The intent that was last recorded for this target. Its write may have happened. */
  readonly intent: Intent | undefined
  /** One paced request, sent once. After a transient error, the worker calls `apply` again. */
  send<T = LiveObject>(request: Request): Promise<T>
  /**
   * Lets `open` make a WebSocket to the API server, which counts as a write and never happens in a dry run. `timeout`
   * aborts at the batch's target timeout, and not when the worker stops: a command that is cut off has no known result.
   */
  upgrade<T>(open: (connection: UpgradeConnection, timeout?: AbortSignal) => Promise<T>): Promise<T>
  /**
   * The target as it was planned, if a list has it at hand: once, and never after an intent. It may be out of date, so
   * it proves nothing, and serves only for a write that is conditional on its resourceVersion.
   */
  takeListed(options: { metadataOnly?: boolean }): Promise<ListedCopy | undefined>
  /** One paced list. It fails the target rather than read more than 16 MiB. */
  list(query: ObjectQuery): Promise<ObjectList>
  /** Reads a set of any size, a chunk at a time. */
  listAll(query: ObjectQuery): AsyncIterable<LiveObject>
  /** Resolves once the intent is stored. */
  recordIntent(intent: Omit<Intent, 'round'>): Promise<void>
  /** Replaces the intent with what the server stored. It is stored along with the target's outcome. */
  amendIntent(intent: Omit<Intent, 'round'>): void
  /** Withdraws the intent: its write did not happen. */
  withdrawIntent(): void
  /** Stores what the target's command printed, as a secret, no later than its outcome. It needs `keepsOutput`. */
  keepOutput(output: Output): void
  /** Watches one object until `check` says done. Throws if it says failed, or at the batch's target timeout. */
  observe(target: Identity, check: StatusCheck, options?: ObserveOptions): Promise<void>
  /** Lists and watches a set, and calls `until` after each change. It retries every error, and has no timeout. */
  watch<T>(query: ObjectQuery, options: SetWatch<T>): Promise<void>
  /**
   * Calls `attempt`, with a growing pause, until it returns no problem. The status shows the last one meanwhile. Throws
   * at the batch's target timeout, unless the target is only `queued`. A dry run makes one attempt.
   */
  poll(attempt: () => Promise<Problem | undefined>, options?: { queued?: boolean }): Promise<void>
  /**
   * For work of many writes, once the first is made: the target's timeout starts, and neither a window, a gate nor a
   * spent failure budget stops the rest. Such work stands still during a pause, so the timeout starts again after one.
   */
  markInProgress(): void
  /** The batch's cap, and what each task that was claimed before this one is working on, if it has said so yet. */
  slots(): { cap: number; ahead: (string | undefined)[] }
  /** Every target of the batch's plan. */
  listPlanned(): AsyncIterable<Target>
  /** `time` is in milliseconds since the epoch. */
  sleepUntil(time: number): Promise<void>
  /** Whether the object existed at any time since that version. Undefined when the server no longer knows. */
  existedSince(target: Identity, resourceVersion: string): Promise<boolean | undefined>
  /** The object as it was when it was deleted, if the server's history has it, and it had changed since that version. */
  readDeletedVersion(target: Identity, resourceVersion: string): Promise<LiveObject | 'same' | 'unknown'>
  /** Gives what an intent needs to keep the whole object. A large one is stored in records of its own. */
  storeObject(object: LiveObject): Promise<Backup>
  /** As `storeObject`, for the JSON of other objects. It stays in the intent only up to `maxInlineBytes`. */
  storeJson(json: string, maxInlineBytes: number): Promise<Backup['content']>
  /** Adds to the batch's warnings, as one from the server does. */
  warn(message: string): void
  /** Reads an object that another batch has kept. */
  readBackup(ref: BackupRef): Promise<LiveObject>
  /** The type's OpenAPI schema, if the server publishes one. Read once for each worker, unless asked for `again`. */
  schema(resource: Resource, options?: { again?: boolean }): Promise<TypeSchema | undefined>
  /** Says, in a dry run, what the write would do. */
  preview(effect: string | Change[]): void
}

/** A target failed for a reason of the action's own. */
export class TargetFailure extends Error {
  readonly reason: string
  /** Nothing that the action started is still in progress. */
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

export function collectionPath({ resource, namespace }: Pick<Identity, 'resource' | 'namespace'>): string {
  return resourcePath(resource, { namespace: namespace || undefined })
}

export function nameSelector({ name }: Pick<Identity, 'name'>): string {
  return `metadata.name=${name.replace(/[\\,=]/g, '\\$&')}`
}
