// The real screens over made-up batches: tui-stage.ts dashboard|live SAMPLES_AS_JSON [changing]
import { showDashboard } from '../../../src/ui/tui/dashboard.tsx'
import { livePresenter } from '../../../src/ui/tui/presenter.tsx'
import { sampleSession } from '../../unit/ui/samples.ts'

const [screen, samples = '[]', isChanging] = process.argv.slice(2)
const { session, batches } = await sampleSession(JSON.parse(samples))
const { signal } = new AbortController()
const context = { connectionWords: [], withConnection: String }

// Every text is new, so that a cache of texts which never forgets would grow.
async function change() {
  const { metadata, status } = await session.store.getBatch('concur', batches[0].metadata.name)
  const tasks = status.work.tasks.map((task) => ({ ...task, subject: `team-a/${Date.now()}-${task.page}` }))
  await session.store.writeStatus(metadata, { ...status, work: { ...status.work, tasks } })
  setTimeout(change, 100)
}
if (isChanging) await change()

if (screen === 'live') await livePresenter(process, context).attach({ session, batch: batches[0], signal })
else await showDashboard(process, { session, signal, ...context })
process.exit(0)
