import type { Batch, MalformedBatch } from '../api/batch.ts'
import type { Checkpoint } from '../records/checkpoint.ts'
import type { Ledger } from '../records/ledger.ts'
import type { Grant, Job } from './launcher.ts'
import type { Step } from './steps.ts'

export interface Limits {
  maxRunningJobs: number
  /** How long a Job that is not pulling its image may hold a slot without starting. */
  startMs: number
  /** How long the plugin may take over uploading a plan and granting rights. */
  submitMs: number
}

export const DEFAULT_DEADLINES = { startMs: 30_000, submitMs: 600_000 }

export interface StepFailure {
  kind: Step['kind']
  /** A batch's key. */
  batch?: string
  message: string
  /** A record that the step needs is lost or damaged, so trying again will not help. */
  badRecord?: boolean
}

/** All that `decide` knows. Any part may be out of date, and none is lost by a restart. */
export interface Snapshot {
  now: number
  limits: Limits
  ledger: Ledger
  batches: Iterable<Batch | MalformedBatch>
  /** In the order in which they were first seen. */
  jobs: Iterable<Job>
  grants: Iterable<Grant>
  /** The latest checkpoint heard of, by task key. For showing progress. */
  reports: ReadonlyMap<string, Checkpoint>
  /** The checkpoint as read after a Job's end, by the Job's UID. Null if there was none. */
  finals: ReadonlyMap<string, Checkpoint | null>
  /** UIDs of Jobs that were not seen to end, but are confirmed to be over. */
  over: ReadonlySet<string>
  /** Steps that keep failing. */
  failures: StepFailure[]
  /** When each batch's status was last written, by UID. */
  statusWrittenAt: ReadonlyMap<string, number>
}
