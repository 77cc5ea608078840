import { stripVTControlCharacters } from 'node:util'
import { renderToString } from 'ink'
import { createElement } from 'react'
import { BatchCache } from '../../../src/ui/tui/batch-cache.ts'
import { BatchKeys } from '../../../src/ui/tui/batch-keys.ts'
import { Frame, fill } from '../../../src/ui/tui/frame.tsx'
import { Shell } from '../../../src/ui/tui/shell.ts'
import { batchesView } from '../../../src/ui/tui/views/batches.ts'
import { liveView } from '../../../src/ui/tui/views/live.ts'
import { type Sample, sampleSession } from './samples.ts'

/** The dashboard or the first batch's live view, with no terminal. */
export async function openScreen(screen: 'live' | 'dashboard', samples: Sample[]) {
  const { session, batches } = await sampleSession(samples)
  const cache = new BatchCache()
  for (const batch of batches) cache.update({ type: 'progress', batch })
  cache.update({ type: 'synced' })
  const shell = new Shell({
    context: 'prod-eu',
    quit: { label: 'detach', help: 'Leave' },
    alert: () => cache.connectionAlert,
  })
  const keys = new BatchKeys(shell, session)
  const onOpen = (cached) => shell.open(liveView(cached, keys))
  const cluster = { clusterCap: 50, unmigrated: [] }
  if (screen === 'live') onOpen(cache.track(batches[0]))
  else shell.open(batchesView({ cache, keys, cluster, onOpen, onNew() {}, onMigrate() {} }))
  return {
    session,
    batches,
    cache,
    shell,
    async press(...pressed: string[]) {
      for (const key of pressed) shell.press(key)
      await shell.finish(new AbortController().signal)
    },
    spec: async (name = batches[0].metadata.name) => (await session.store.getBatch('concur', name)).spec,
    /** As Ink draws it, with no colour. */
    text(width = 80, height = 24) {
      const layout = shell.draw({ width, height })
      return stripVTControlCharacters(
        fill(renderToString(createElement(Frame, { layout }), { columns: width }), layout),
      )
    },
  }
}
