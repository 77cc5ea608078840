import { type Batch, isOver } from '../api/batch.ts'
import type { FollowResult } from '../client/batches/events.ts'
import { findUndo } from '../client/batches/find-undo.ts'
import { detach, type Follower, steerAndFollow } from '../client/pipeline.ts'
import type { Session } from '../client/session.ts'
import { plainPresenter } from '../ui/plain.ts'
import type { Presenter } from '../ui/presenter.ts'
import { historyLines, resultLines } from '../ui/result-text.ts'
import { canDraw, writeLines } from '../ui/terminal.ts'
import type { Invocation } from './command.ts'
import { suggestedCommands } from './connection.ts'
import { toExitCode } from './exit.ts'
import { printBatch } from './output.ts'

export async function choosePresenter({ flags, streams }: Invocation): Promise<Presenter> {
  // The lines that -v logs would be lost under a live view.
  const plain = flags.plain || flags.output || flags.v || !canDraw(streams)
  return plain ? plainPresenter(streams.stderr) : (await import('../ui/tui/presenter.ts')).livePresenter(streams)
}

/** Shows a batch until it ends, --timeout passes, or the user interrupts. */
export function showUntilResult({ catchInterrupt, flags }: Invocation, presenter: Presenter): Follower {
  return ({ session, batch, signal }) =>
    presenter.attach({ session, batch, signal: AbortSignal.any([catchInterrupt(), signal]), timeoutMs: flags.timeout })
}

/** Changes a stored batch with `steer`, follows it, prints its result, and resolves to the exit code. */
export async function steerAndAttach(
  invocation: Invocation,
  { session, batch }: { session: Session; batch: Batch },
  steer: (session: Session, batch: Batch) => Promise<Batch> = async () => batch,
): Promise<number> {
  async function steerAndNote(): Promise<Batch> {
    const steered = await steer(session, batch)
    // The result of a batch that ended earlier must not be taken for work done now.
    if (isOver(steered))
      writeLines(invocation.streams.stderr, historyLines(steered, await findUndo(session, steered), Date.now()))
    invocation.changed ||= !invocation.flags.detach
    return steered
  }
  const follower = invocation.flags.detach ? detach : showUntilResult(invocation, await choosePresenter(invocation))
  return reportResult(invocation, session, await steerAndFollow(session, batch, steerAndNote, follower))
}

export async function reportResult(invocation: Invocation, session: Session, result: FollowResult): Promise<number> {
  await printBatch(invocation, result.batch, resultLines(result, suggestedCommands(invocation, session), session))
  return toExitCode(result)
}
