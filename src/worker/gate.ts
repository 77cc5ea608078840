import { setMaxListeners } from 'node:events'
import { presentBudget } from '../actions/policy.ts'
import { Stopped } from '../target/context.ts'
import type { Journal } from './journal.ts'
import type { AttemptWatcher } from './orders.ts'

/** Keeps new work from starting once the batch's failure budget is spent, or the worker must leave. */
export class Gate {
  readonly closed: AbortSignal
  readonly #closed = new AbortController()
  readonly #orders: AttemptWatcher
  readonly #journal: Journal

  constructor(orders: AttemptWatcher, journal: Journal) {
    this.#orders = orders
    this.#journal = journal
    this.closed = this.#closed.signal
    setMaxListeners(0, this.closed)
    orders.onChange(() => this.review())
    this.review()
  }

  /** Call after each failure. */
  review(): void {
    if (this.#orders.leave.aborted || this.#unreported() > this.#remaining()) this.close()
  }

  close(): void {
    this.#closed.abort(new Stopped())
  }

  /** Call just before each request. */
  async pass(): Promise<void> {
    if (this.hasBudget) {
      // Lets the failure whose place this request takes be counted first.
      await new Promise(setImmediate)
      // Other workers draw on the same budget. With every failure in the status before the next request is sent, only
      // the requests in flight can overdraw it.
      if (this.#unreported() > 0) await this.#orders.until(() => this.closed.aborted || this.#unreported() <= 0)
    }
    this.closed.throwIfAborted()
  }

  /** Whether enough targets are left to overdraw it. */
  get hasBudget(): boolean {
    return this.#remaining() < (this.#orders.batch.status.targets?.pending ?? 0)
  }

  #remaining(): number {
    const { spec, status } = this.#orders.batch
    return status.work ? presentBudget(spec, status.work) - (status.targets?.failed ?? 0) : 0
  }

  #unreported(): number {
    return this.#journal.counts.failed - (this.#orders.task?.counts?.failed ?? 0)
  }
}
