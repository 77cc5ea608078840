import pMap from 'p-map'
import { holdsSlot } from '../actions/policy.ts'
import { findAction } from '../actions/registry.ts'
import { qualifiedName } from '../api/causes.ts'
import { MARKS, PENDING } from '../records/checkpoint.ts'
import type { Page } from '../records/page.ts'
import type { Target } from '../records/plan.ts'
import type { Handler, TargetContext } from '../target/context.ts'
import { collectionPath, Stopped, TargetFailure } from '../target/context.ts'
import { contextFor, type Desk } from './context.ts'
import { safeMessage, toFailure } from './errors.ts'
import type { Gate } from './gate.ts'
import { checkHealth } from './health-check.ts'
import type { AttemptResult } from './journal.ts'
import { type Measured, MemoryBudget } from './memory-budget.ts'

const MAX_UNDER_WAY = 256

/** Takes each pending target of a page to its outcome. */
export class PageWork {
  readonly #desk: Desk
  readonly #gate: Gate
  readonly #handler: Handler
  readonly #targets: Page
  readonly #crash: (error: unknown) => void
  readonly #uncleaned: Set<number>
  #held: boolean

  constructor(desk: Desk, gate: Gate, handler: Handler, targets: Page, crash: (error: unknown) => void) {
    this.#desk = desk
    this.#gate = gate
    this.#handler = handler
    this.#targets = targets
    this.#crash = crash
    // An earlier worker may have died between recording a timeout and saying that the slot is held.
    this.#held = desk.journal.indexesMarked(MARKS.failed).includes(desk.journal.notes.awaiting?.index ?? -1)
    if (this.#held) gate.close()
    // Or between recording a success and cleaning up after it.
    this.#uncleaned = new Set(handler.cleanUp ? desk.journal.indexesMarked(MARKS.changed) : [])
  }

  async run(): Promise<AttemptResult> {
    const { journal, scribe } = this.#desk
    const concurrency = this.#width()
    const memory = new MemoryBudget(this.#desk.spec.concurrency)
    // p-map would reject while other calls still run, so nothing is thrown past this.
    const each = (indexes: number[], step: (index: number, measured: Measured) => Promise<void>): Promise<unknown> =>
      pMap(
        indexes,
        (index) =>
          memory
            .run((measured) => scribe.track(() => step(index, measured)))
            .catch((error: unknown) => error instanceof Stopped || this.#crash(error)),
        { concurrency },
      )

    await each([...this.#uncleaned], async (index) => this.#cleanUp(index, await this.#targets.at(index)))
    // An object that may still be in progress comes first, or two would share this slot.
    const first = journal.notes.awaiting?.index
    await each(
      journal.indexesMarked(PENDING).sort((a, b) => Number(b === first) - Number(a === first)),
      (index, measured) => this.#apply(index, measured),
    )

    if (this.#held) return { state: 'held' }
    return { state: journal.indexesMarked(PENDING).length || this.#uncleaned.size ? 'stopped' : 'done' }
  }

  /** The pacer limits the requests. More targets than that are under way only so that intents are stored in groups. */
  #width(): number {
    const { spec, preview } = this.#desk
    if (holdsSlot(spec)) return 1
    if (!this.#handler.recordsIntents || preview) return spec.concurrency
    return Math.max(spec.concurrency, Math.min(MAX_UNDER_WAY, Math.ceil(spec.qps / spec.maxParallel) || MAX_UNDER_WAY))
  }

  async #apply(index: number, measured: Measured): Promise<void> {
    if (this.#gate.closed.aborted) return
    const { journal, scribe } = this.#desk
    const target = await this.#targets.at(index)
    await journal.loadIntent(index)
    const context = contextFor(this.#desk, target, index, measured)
    try {
      const outcome = await this.#keepTrying(index, target, context, () => this.#handler.apply(target, context))
      journal.record(index, outcome)
      journal.note({ awaiting: undefined })
      if (outcome !== 'changed' || !this.#handler.cleanUp || context.dryRun) return
    } catch (error) {
      return this.#fail(index, target, error)
    }
    this.#uncleaned.add(index)
    await scribe.saved()
    await this.#cleanUp(index, target)
  }

  /** Not new work, so it goes on when the budget is spent. */
  async #cleanUp(index: number, target: Target): Promise<void> {
    const { leave, journal } = this.#desk
    const context = contextFor({ ...this.#desk, gate: { closed: leave, pass: async () => {} } }, target, index)
    try {
      await this.#keepTrying(index, target, context, async () => this.#handler.cleanUp?.(target, context))
    } catch (error) {
      const failure = toFailure(error, target, this.#handler.inputValues?.(target))
      if (!failure) throw error
      // A success of an earlier round has been counted for good.
      if (journal.counts.changed)
        this.#fail(
          index,
          target,
          new TargetFailure('CleanupFailed', `it succeeded, but could not be deleted: ${failure.message}`),
        )
    }
    this.#uncleaned.delete(index)
  }

  #keepTrying<T>(index: number, target: Target, context: TargetContext, work: () => Promise<T>): Promise<T> {
    const { patience, spec, neighbours } = this.#desk
    return patience.keepTrying({
      work,
      describe: (error) => safeMessage(error, target, this.#handler.inputValues?.(target)),
      group: collectionPath(target),
      checkHealth: async () => checkHealth(context.send, findAction(spec).rights, target, await neighbours(index)),
    })
  }

  #fail(index: number, target: Target, error: unknown): void {
    const { journal, scribe, spec } = this.#desk
    const failure = toFailure(error, target, this.#handler.inputValues?.(target))
    if (!failure) throw error
    const started = journal.notes.awaiting?.index === index || journal.intentOf(index) !== undefined
    this.#held = holdsSlot(spec) && started && !(error instanceof TargetFailure && error.ended)
    journal.record(index, 'failed', failure)
    journal.note(this.#held ? { awaiting: { index }, subject: qualifiedName(target) } : { awaiting: undefined })
    if (this.#held) this.#gate.close()
    else this.#gate.review()
    if (this.#gate.hasBudget) scribe.saveNow()
  }
}
