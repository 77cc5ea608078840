import type { Batch } from '../api/batch.ts'
import { isOver } from '../api/batch.ts'
import type { Result } from '../client/events.ts'
import { requireSameCluster, runInProcess } from '../client/in-process.ts'
import type { Session } from '../client/session.ts'
import { lockBatch } from '../client/state-folder.ts'
import { findUndo } from '../client/undone.ts'
import { InputError } from '../text/input-error.ts'
import { historyLines, resultLines } from '../ui/batch-text.ts'
import { plainPresenter } from '../ui/plain.ts'
import type { Presenter } from '../ui/presenter.ts'
import { canDraw, writeLines } from '../ui/terminal.ts'
import type { Preview } from '../worker/context.ts'
import { commandsOf } from './connection.ts'
import { toExitCode } from './exit.ts'
import type { Flags, Invocation } from './invocation.ts'
import { printBatch } from './output.ts'

export async function presenterOf({ flags, streams, host }: Invocation): Promise<Presenter> {
  if (host) return host
  // The lines that -v logs would be lost under a live view.
  const plain = flags.switch('plain') || flags.text('output') || flags.integer('v', 0) || !canDraw(streams)
  return plain ? plainPresenter(streams.stderr) : (await import('../ui/tui/presenter.ts')).livePresenter(streams)
}

/** Reads the flags that attaching will, so that a bad one is refused before anything is changed. */
export function checkAttaching(flags: Flags): void {
  flags.milliseconds('timeout')
  if (flags.switch('detach') && flags.switch('in-process')) {
    throw new InputError('--detach needs the coordinator: with --in-process, this process does the work')
  }
}

/** Holds an in-process batch's lock while `work` runs. A batch in the cluster needs none. */
export async function holding<T>(session: Session, name: string, work: () => Promise<T>): Promise<T> {
  const unlock = session.inProcess ? lockBatch(name) : undefined
  try {
    return await work()
  } finally {
    unlock?.()
  }
}

/** Changes a batch that exists, and follows it to its result. */
export function steerAndAttach(
  invocation: Invocation,
  session: Session,
  found: Batch,
  steer: (batch: Batch) => Promise<Batch>,
): Promise<number> {
  checkAttaching(invocation.flags)
  return holding(session, found.metadata.name, async () => {
    if (session.inProcess) await requireSameCluster(session.kube, found)
    const steered = await steer(found)
    await noteEarlierResult(invocation, session, steered)
    return attach(invocation, session, steered)
  })
}

/** Keeps the result of a batch that ended earlier from being taken for work done now. */
export async function noteEarlierResult({ streams }: Invocation, session: Session, batch: Batch): Promise<void> {
  if (isOver(batch)) writeLines(streams.stderr, historyLines(batch, await findUndo(session, batch), Date.now()))
}

/** Follows a batch, running it here if it is in-process, prints its result, and resolves to the exit code. */
export async function attach(
  invocation: Invocation,
  session: Session,
  batch: Batch,
  presenter?: Presenter,
): Promise<number> {
  const left: Result = { ending: isOver(batch) ? 'ended' : 'detached', batch }
  const result = invocation.flags.switch('detach')
    ? left
    : await follow(invocation, session, batch, presenter ?? (await presenterOf(invocation)))
  printBatch(invocation, result.batch, resultLines(result, commandsOf(invocation, session), session.inProcess))
  return toExitCode(result)
}

export async function follow(
  invocation: Invocation,
  session: Session,
  batch: Batch,
  presenter: Presenter,
  preview?: Preview,
): Promise<Result> {
  const attachment = {
    session,
    batch,
    signal: invocation.catchInterrupt(),
    timeoutMs: invocation.flags.milliseconds('timeout'),
  }
  invocation.changed ||= !preview
  if (!session.inProcess) return presenter.attach(attachment)

  const run = runInProcess(session, batch, preview)
  const crashed = new AbortController()
  run.failed.catch((error: unknown) => crashed.abort(error))
  const result = await presenter
    .attach({ ...attachment, signal: AbortSignal.any([attachment.signal, crashed.signal]) })
    .catch(async (error: unknown) => {
      await run.stop()
      throw error
    })
  const stopped = await run.stop()
  crashed.signal.throwIfAborted()
  return {
    ...result,
    batch: stopped,
    ending: isOver(stopped) && result.ending !== 'interrupted' ? 'ended' : result.ending,
  }
}
