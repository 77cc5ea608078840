import { type Batch, isOver } from '../../api/batch.ts'
import { followBatches } from '../../client/events.ts'
import type { Session } from '../../client/session.ts'
import type { Commands } from '../batch-text.ts'
import type { Host } from '../presenter.ts'
import { type Streams, writeLines } from '../terminal.ts'
import { BatchKeys } from './batch-keys.ts'
import { Board } from './board.ts'
import { showing } from './mount.tsx'
import { type Creation, startMigration, startNewBatch } from './new-batch.ts'
import { Shell } from './shell.ts'
import { Surroundings } from './surroundings.ts'
import { batchesView } from './views/batches.ts'
import { liveView } from './views/live.ts'

export interface Dashboard {
  streams: Streams
  session: Session
  /** Every namespace when absent. */
  namespace?: string
  signal: AbortSignal
  commands: Commands
  /** The flags by which a new batch's command reaches the same place. */
  placeWords: string[]
  launch(words: string[], host: Host): Promise<void>
}

/** Resolves to whether it was interrupted, rather than left by `q`. */
export async function showDashboard(dashboard: Dashboard): Promise<boolean> {
  const { streams, session, namespace, commands } = dashboard
  const board = new Board()
  const quit = { label: 'quit', help: 'Leave; every batch goes on in the cluster' }
  const shell = new Shell({ context: session.kube.context, quit, alert: () => board.trouble })
  const keys = new BatchKeys(shell, session)
  const interrupted = AbortSignal.any([dashboard.signal, shell.interrupted])
  const signal = AbortSignal.any([interrupted, shell.left])
  const surroundings = new Surroundings(session, signal, () => shell.onChange())
  const started: (() => string[])[] = []
  const creation: Creation = {
    ...dashboard,
    shell,
    surroundings,
    onStarted(batch, command) {
      const tracked = board.track(batch)
      started.push(() => [
        `Started ${batch.metadata.name}. In a script: ${command}`,
        `To ${isOver(tracked.batch) ? 'see its result' : 'follow it'}: ${commands('watch', batch)}`,
      ])
      shell.back(1)
      shell.open(liveView(tracked, keys))
    },
  }
  shell.open(
    batchesView({
      board,
      keys,
      surroundings,
      namespace,
      onOpen: (tracked) => shell.open(liveView(tracked, keys)),
      onNew: () => startNewBatch(creation),
      onMigrate: () => startMigration(creation),
    }),
  )

  await showing(streams, shell, async () => {
    await followBatches(session.store, {
      namespace,
      signal,
      onEvent(event) {
        if (event.type === 'progress' && endsMigration(board, event.batch)) surroundings.recheckCrds()
        if (board.take(event)) shell.onChange()
      },
    })
    await shell.finish(interrupted)
  })
  writeLines(
    streams.stdout,
    started.flatMap((lines) => lines()),
  )
  return interrupted.aborted
}

function endsMigration(board: Board, batch: Batch): boolean {
  const before = board.batches.get(batch.metadata.uid)?.batch
  return Boolean(batch.status.migrations && isOver(batch) && before && !isOver(before))
}
