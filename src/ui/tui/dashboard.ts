import { type Batch, isOver } from '../../api/batch.ts'
import { followBatches } from '../../client/batches/events.ts'
import type { Commands } from '../commands.ts'
import { type Streams, writeLines } from '../terminal.ts'
import { BatchCache, type CachedBatch } from './batch-cache.ts'
import { BatchKeys } from './batch-keys.ts'
import { pollClusterInfo } from './cluster-info.ts'
import { withTerminal } from './mount.tsx'
import { type NewBatchContext, startMigration, startNewBatch } from './new-batch.ts'
import { Shell } from './shell.ts'
import { batchesView } from './views/batches.ts'
import { liveView } from './views/live.ts'

export interface Dashboard extends Omit<NewBatchContext, 'shell' | 'cluster' | 'onStarted'> {
  streams: Streams
  /** The namespace whose batches are listed. Without it, all are. */
  namespace?: string
  signal: AbortSignal
  commands: Commands
}

/** Shows the dashboard until the user leaves. Resolves to true after an interrupt, and to false after `q`. */
export async function showDashboard(dashboard: Dashboard): Promise<boolean> {
  const { streams, session, namespace, commands } = dashboard
  const cache = new BatchCache()
  const quit = { label: 'quit', help: 'Leave; every batch goes on in the cluster' }
  const shell = new Shell({ context: session.kube.context, quit, alert: () => cache.connectionAlert })
  const keys = new BatchKeys(shell, session)
  const interrupted = AbortSignal.any([dashboard.signal, shell.interrupted])
  const signal = AbortSignal.any([interrupted, shell.left])
  const redraw = (): void => shell.onChange()
  const cluster = pollClusterInfo(session, signal, redraw)
  const started: { cached: CachedBatch; command: string }[] = []
  const context: NewBatchContext = {
    ...dashboard,
    shell,
    cluster,
    onStarted(batch, command) {
      const cached = cache.track(batch)
      started.push({ cached, command })
      shell.back(1)
      shell.open(liveView(cached, keys))
    },
  }
  shell.open(
    batchesView({
      cache,
      keys,
      cluster,
      namespace,
      onOpen: (cached) => shell.open(liveView(cached, keys)),
      onNew: () => startNewBatch(context),
      onMigrate: () => startMigration(context),
    }),
  )

  await withTerminal(streams, shell, async () => {
    await followBatches(session.store, {
      namespace,
      signal,
      onEvent(event) {
        if (event.type === 'progress' && endsMigration(cache, event.batch)) cluster.readCrds().then(redraw, redraw)
        if (cache.update(event)) redraw()
      },
    })
    await shell.finish(interrupted)
  })
  for (const { cached, command } of started) {
    const next = `To ${isOver(cached.batch) ? 'see its result' : 'follow it'}: ${commands('watch', cached.batch)}`
    writeLines(streams.stdout, [`Started ${cached.batch.metadata.name}. In a script: ${command}`, next])
  }
  return interrupted.aborted
}

function endsMigration(cache: BatchCache, batch: Batch): boolean {
  const before = cache.batches.get(batch.metadata.uid)?.batch
  return Boolean(batch.status.migrations && isOver(batch) && before && !isOver(before))
}
