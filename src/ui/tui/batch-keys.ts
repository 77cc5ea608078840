import { findAction } from '../../actions/registry.ts'
import { type Batch, isOver } from '../../api/batch.ts'
import { MAX_PARALLEL } from '../../api/limits.ts'
import { cancelBatch, pauseBatch, resumeBatch, retryBatch, setPace } from '../../client/batches/steer.ts'
import type { Session } from '../../client/session.ts'
import { shownCap } from '../order-text.ts'
import type { CachedBatch } from './batch-cache.ts'
import type { Shell } from './shell.ts'
import type { Binding } from './view.ts'
import { failuresView } from './views/failures.ts'
import { logsView } from './views/logs.ts'

type Change = (session: Session, batch: Batch) => Promise<Batch>

/** The keys that act on a batch. Changes are sent one after another, so that each builds on the last. */
export class BatchKeys {
  readonly #shell: Shell
  readonly #session: Session
  #queue: Promise<void> = Promise.resolve()

  constructor(shell: Shell, session: Session) {
    this.#shell = shell
    this.#session = session
  }

  for(cached: CachedBatch): Binding[] {
    if (cached.removed) return []
    const { metadata, spec, status } = cached.batch
    const finished = isOver(cached.batch)
    const steerable = !spec.cancelled && (!finished || status.phase === 'Halted')
    const pause: Binding = {
      keys: ['p'],
      label: spec.paused ? 'resume' : 'pause',
      help: 'Pause, or resume',
      run: () =>
        spec.paused
          ? this.#send(cached, 'Resuming', resumeBatch, () => 'Resumed')
          : this.#send(cached, 'Pausing', pauseBatch, () => 'No new work will start'),
    }
    const cap: Binding = {
      keys: ['+', '=', '-'],
      shown: '+/-',
      label: 'cap',
      help: 'Raise or lower the cap by one',
      run: (key) => this.#send(cached, 'Changing the cap', changeCap(key === '-' ? -1 : 1), describeCap),
    }
    const cancel: Binding = {
      keys: ['c'],
      label: 'cancel',
      help: 'Stop the batch for good; it asks first',
      run: () =>
        this.#shell.ask(`Cancel ${metadata.name} for good? What is done stays done.`, () =>
          this.#send(cached, 'Cancelling', cancelBatch, () => 'Cancelled'),
        ),
    }
    const failures: Binding = {
      keys: ['f'],
      label: 'failures',
      help: 'List every target that failed, and why',
      run: () => this.#shell.open(failuresView(this.#shell, this.#session, cached, () => this.#retry(cached))),
    }
    const logs: Binding = {
      keys: ['l'],
      label: 'logs',
      help: "Follow the logs of the batch's Jobs",
      run: () => this.openLogs(cached),
    }
    return [
      ...(steerable && !finished ? [pause] : []),
      ...this.#retry(cached),
      ...(steerable ? [cap, cancel] : []),
      failures,
      ...(this.#hasLogs(cached) ? [logs] : []),
    ]
  }

  #hasLogs({ batch }: CachedBatch): boolean {
    return this.#session.traits.hasJobs || Boolean(findAction(batch.spec).keepsOutput)
  }

  openLogs(cached: CachedBatch, task?: string): void {
    if (this.#hasLogs(cached)) this.#shell.open(logsView(this.#shell, this.#session, cached.batch, task))
    else this.#shell.say('A batch that runs in this process has no Jobs, and so no logs.')
  }

  #retry(cached: CachedBatch): Binding[] {
    const { spec, status } = cached.batch
    if (spec.cancelled || status.phase === 'Succeeded') return []
    const offered = isOver(cached.batch) || (status.phase === 'Paused' && status.targets?.failed)
    const held = status.work?.tasks.some(({ state }) => state === 'Held')
    // A second press before the first is answered must not open a second round.
    const retryOnce: Change = async (session, batch) =>
      batch.spec.round > spec.round ? batch : retryBatch(session, batch)
    const run = (): void =>
      offered || held
        ? this.#send(cached, 'Retrying', retryOnce, (batch) => `Round ${batch.spec.round} has begun`)
        : this.#shell.say('Retry is for a batch that has ended, or is paused with failures.')
    return [{ keys: ['r'], label: offered ? 'retry' : undefined, help: 'Try again what failed or is pending', run }]
  }

  #send(cached: CachedBatch, doing: string, change: Change, done: (batch: Batch) => string): void {
    const { name } = cached.batch.metadata
    this.#shell.say(`${name}: ${doing}…`)
    this.#queue = this.#queue
      .then(async () => {
        const changed = await change(this.#session, cached.batch)
        if (changed.metadata.generation > cached.batch.metadata.generation) cached.batch = changed
        this.#shell.say(`${name}: ${done(changed)}.`)
      })
      .catch((error: unknown) => this.#shell.showError(error))
    this.#shell.hold(this.#queue)
  }
}

const describeCap = ({ spec }: Batch): string => `The cap is ${spec.maxParallel}`

function changeCap(by: number): Change {
  return (session, batch) =>
    setPace(session, batch, { maxParallel: Math.max(1, Math.min(MAX_PARALLEL, shownCap(batch) + by)) })
}
