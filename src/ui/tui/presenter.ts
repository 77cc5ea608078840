import { describePlanning, type Presenter } from '../presenter.ts'
import type { Streams } from '../terminal.ts'
import { BatchCache } from './batch-cache.ts'
import { BatchKeys } from './batch-keys.ts'
import { exitPolicy } from './exit-policy.ts'
import { lastFrame } from './last-frame.ts'
import { paint, toned } from './line.ts'
import { withTerminal } from './mount.tsx'
import { inTerminalColours, terminalSize } from './screen.ts'
import { Shell } from './shell.ts'
import { liveView } from './views/live.ts'

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏'
const SPIN_MS = 100
const CLEAR_LINE = '\r\x1b[2K'

const DETACH = { label: 'detach', help: 'Leave; the batch goes on in the cluster' }
const STOP = { label: 'stop', help: 'Pause the batch and leave; "resume" goes on from there' }

export function livePresenter(streams: Streams): Presenter {
  const { stdout, stderr, env } = streams
  return {
    async planning(work) {
      let state: string | undefined
      let turn = 0
      const onState = (text: string): void => {
        state = text
      }
      stderr.write('Planning… ')
      const timer = setInterval(() => {
        // Until the server has answered, a credential plugin may be prompting on this line.
        if (!state) return
        const line = [toned('accent', SPINNER.charAt(turn++ % SPINNER.length)), ` Planning: ${state}`]
        stderr.write(CLEAR_LINE + inTerminalColours(paint(line, terminalSize(stderr).width - 1).trimEnd(), env))
      }, SPIN_MS)
      try {
        return await work(describePlanning(onState))
      } finally {
        clearInterval(timer)
        stderr.write(CLEAR_LINE)
      }
    },

    async attach(attachment) {
      const { session, batch } = attachment
      const { context } = session.kube
      const cache = new BatchCache()
      const cached = cache.track(batch)
      const shell = new Shell({
        context,
        quit: session.traits.detachable ? DETACH : STOP,
        alert: () => cache.connectionAlert,
      })
      const keys = new BatchKeys(shell, session)
      const exit = exitPolicy(attachment, shell, cache)
      shell.open(liveView(cached, keys, exit.countdown))
      const result = await withTerminal(streams, shell, exit.run)
      stdout.write(`\n${inTerminalColours(lastFrame(context, cached.batch, terminalSize(stdout).width), env)}`)
      return result
    },
  }
}
