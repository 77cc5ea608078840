import { isOver } from '../../api/batch.ts'
import { awaitResult, type BatchEvent, type FollowResult, followBatches } from '../../client/batches/events.ts'
import { pauseBatch } from '../../client/batches/steer.ts'
import type { Attachment } from '../presenter.ts'
import type { BatchCache } from './batch-cache.ts'
import { type Line, toned } from './line.ts'
import type { Shell } from './shell.ts'

export interface ExitPolicy {
  /** Follows the batch until the live view should close. */
  run(): Promise<FollowResult>
  countdown(): Line | undefined
}

const LINGER_MS = 10_000
const CHECK_MS = 250

/**
 * Decides when the live view closes. After a failure that can be retried, it stays open if anyone has pressed a key.
 * Otherwise it closes after `lingerMs`, because a script on a pseudo-terminal must get its exit code.
 */
export function exitPolicy(attachment: Attachment, shell: Shell, cache: BatchCache, lingerMs = LINGER_MS): ExitPolicy {
  const { session } = attachment
  const cached = cache.track(attachment.batch)
  const deadline = Date.now() + (attachment.timeoutMs || Number.POSITIVE_INFINITY)
  const interrupted = AbortSignal.any([attachment.signal, shell.interrupted])
  const signal = AbortSignal.any([interrupted, shell.left])
  let closesAt: number | undefined

  function onEvent(event: BatchEvent): void {
    if (cache.update(event)) shell.onChange()
  }

  async function run(): Promise<FollowResult> {
    while (!signal.aborted) {
      const timeoutMs = Math.max(1, deadline - Date.now())
      const result = await awaitResult(session.store, cached.batch, { signal, throughPause: true, timeoutMs, onEvent })
      if (signal.aborted) break
      if (result.ending === 'lost' && shell.attended) continue
      const { phase } = result.batch.status
      if (result.ending !== 'ended' || (phase !== 'Failed' && phase !== 'Halted')) return result
      await awaitRetry()
      if (isOver(cached.batch) && !signal.aborted) return { ending: 'ended', batch: cached.batch }
    }
    if (shell.left.aborted) await leave()
    const { batch } = cached
    return { ending: interrupted.aborted ? 'interrupted' : isOver(batch) ? 'ended' : 'detached', batch }
  }

  /** Waits until the failed batch runs again, changes phase or is deleted, or until the time is up. */
  async function awaitRetry(): Promise<void> {
    const { namespace, name } = cached.batch.metadata
    const { phase } = cached.batch.status
    const unattendedDeadline = Math.min(deadline, Date.now() + lingerMs)
    const done = new AbortController()
    const timer = setInterval(() => {
      const expired = Date.now() >= (shell.attended ? deadline : unattendedDeadline)
      if (expired || cached.removed || !isOver(cached.batch) || cached.batch.status.phase !== phase) done.abort()
      if (countdown()) shell.onChange()
    }, CHECK_MS)
    closesAt = Date.now() + lingerMs
    await followBatches(session.store, {
      namespace,
      name,
      signal: AbortSignal.any([signal, done.signal]),
      onEvent(event) {
        onEvent(event)
        // A quick round could start and fail again between two of the timer's checks.
        if (!isOver(cached.batch)) done.abort()
      },
    }).finally(() => clearInterval(timer))
    closesAt = undefined
  }

  /** After `q`: waits for the changes that keys have sent, and pauses a batch that cannot go on without this process. */
  async function leave(): Promise<void> {
    await shell.finish(interrupted)
    const { batch } = cached
    if (session.traits.detachable || isOver(batch) || interrupted.aborted) return
    shell.say('Stopping: the work in progress is being recorded…')
    const pausing = batch.spec.cancelled || batch.spec.paused ? batch : await pauseBatch(session, batch)
    await awaitResult(session.store, pausing, { signal: interrupted, onEvent })
  }

  function countdown(): Line | undefined {
    if (!closesAt || shell.attended) return undefined
    const seconds = Math.max(1, Math.ceil((closesAt - Date.now()) / 1000))
    return [toned('warn', `Closing in ${seconds}s. Any key keeps it open.`)]
  }

  return { run, countdown }
}
