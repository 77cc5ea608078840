import type { TargetContext } from '../../handling/context.ts'
import type { Intent } from '../../records/segments.ts'
import { sameJson } from '../../text/json.ts'

type Fields = Omit<Intent, 'round' | 'drain'>
export type DrainState = NonNullable<Intent['drain']>

/** One node's intent, to which each step adds its part. Any worker goes on from what it holds. */
export class Progress {
  readonly #context: TargetContext
  #fields: Fields
  #state: DrainState

  constructor(context: TargetContext) {
    const { round: _, drain = { step: 'cordon' }, ...fields } = context.intent ?? {}
    this.#context = context
    this.#fields = fields
    this.#state = drain
  }

  get state(): DrainState {
    return this.#state
  }

  /** `changes` is the cordon, while the node is closed by this batch. Undo reads it. */
  get fields(): Fields {
    return this.#fields
  }

  /** Resolves once it is stored. */
  async save(state: Partial<DrainState>, fields?: Fields): Promise<void> {
    const intent = this.#merge(state, fields)
    if (!sameJson(this.#context.intent, { ...intent, round: this.#context.round }))
      await this.#context.recordIntent(intent)
  }

  /** Moves on from the evictions, or from a later step. What the evictions needed is dropped. */
  advance(step: DrainState['step'], state?: Partial<DrainState>): Promise<void> {
    return this.save({ ...state, step, pods: undefined, passes: undefined }, { baselines: undefined })
  }

  /** It is stored with the next checkpoint. */
  amend(state: Partial<DrainState>, fields?: Fields): void {
    this.#context.amendIntent(this.#merge(state, fields))
  }

  #merge(state: Partial<DrainState>, fields?: Fields): Omit<Intent, 'round'> {
    this.#state = { ...this.#state, ...state }
    this.#fields = { ...this.#fields, ...fields }
    return { ...this.#fields, drain: this.#state }
  }
}
