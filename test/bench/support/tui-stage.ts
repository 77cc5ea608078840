// The real screens over made-up batches: tui-stage.ts dashboard|live SAMPLES_AS_JSON
import { commandsFor } from '../../../src/ui/commands.ts'
import { showDashboard } from '../../../src/ui/tui/dashboard.ts'
import { livePresenter } from '../../../src/ui/tui/presenter.ts'
import { sampleSession } from '../../unit/ui/samples.ts'

const [screen, samples = '[]'] = process.argv.slice(2)
const { session, batches } = await sampleSession(JSON.parse(samples))
const { signal } = new AbortController()

if (screen === 'live') await livePresenter(process).attach({ session, batch: batches[0], signal })
else {
  const commands = commandsFor(session, '')
  await showDashboard({ streams: process, session, signal, commands, connectionWords: [], withConnection: String })
}
process.exit(0)
