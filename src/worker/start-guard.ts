import { checkWindows } from '../api/windows.ts'
import type { Kube } from '../kube/client.ts'
import type { PlanHeader } from '../records/plan.ts'
import type { Input } from '../records/store.ts'
import type { AttemptWatcher } from './attempt-watcher.ts'

/** No work starts on a reading of the gates that was begun longer ago than this. */
const MAX_READING_AGE_MS = 10_000
/** The next reading is begun early, so that open gates delay nothing. */
const REFRESH_AFTER_MS = 3000

type Watcher = Pick<AttemptWatcher, 'batch' | 'stopping'>
type ReadGates = () => Promise<string | undefined>

/** Keeps new work from starting outside the batch's windows, or past a closed gate. Once it refuses, it always does. */
export class StartGuard {
  /** Why a gate is closed, once a reading has shown that. */
  closedGate?: string
  #refused = false
  readonly #watcher: Watcher
  readonly #readGates?: ReadGates
  #reading?: Promise<void>
  #openAt = Number.NEGATIVE_INFINITY

  constructor(watcher: Watcher, readGates?: ReadGates) {
    this.#watcher = watcher
    this.#readGates = readGates
  }

  static async create(kube: Kube, watcher: Watcher, header: PlanHeader, input: Input): Promise<StartGuard> {
    const { gates } = watcher.batch.spec
    if (!gates) return new StartGuard(watcher)
    const { readGates } = await import('../gates/read.ts')
    return new StartGuard(watcher, () => readGates(kube, { ...gates, objects: header.gates }, input, watcher))
  }

  async allows(): Promise<boolean> {
    if (!this.#refused && this.#readGates) {
      const age = Date.now() - this.#openAt
      if (age > REFRESH_AFTER_MS) this.#reading ??= this.#read(this.#readGates)
      if (age > MAX_READING_AGE_MS) await this.#reading
    }
    if (checkWindows(this.#watcher.batch.spec, Date.now())) this.#refused = true
    return !this.#refused
  }

  /** Makes the next target wait for a reading that is begun after this call. */
  async forgetReading(): Promise<void> {
    await this.#reading
    this.#openAt = Number.NEGATIVE_INFINITY
  }

  async #read(readGates: ReadGates): Promise<void> {
    const begunAt = Date.now()
    const closedGate = await readGates()
    // A reading that was cut off says nothing about the gates.
    if (!this.#watcher.stopping.aborted) this.closedGate = closedGate
    if (closedGate) this.#refused = true
    else this.#openAt = begunAt
    this.#reading = undefined
  }
}
