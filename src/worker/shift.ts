import type { Attempt } from '../api/names.ts'
import type { Kube } from '../kube/client.ts'
import type { Store } from '../records/store.ts'
import type { Preview } from './context.ts'
import type { Journal } from './journal.ts'
import type { AttemptWatcher } from './orders.ts'

export interface Assignment {
  kube: Kube
  store: Store
  attempt: Attempt
  /** Asks the worker to record how far it is, and stop. */
  signal: AbortSignal
  preview?: Preview
}

/** An assignment that the worker has taken on. */
export interface Shift extends Assignment {
  orders: AttemptWatcher
  journal: Journal
}
