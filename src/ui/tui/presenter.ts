import { plural } from '../../text/count.ts'
import type { Presenter } from '../presenter.ts'
import type { Streams } from '../terminal.ts'
import { BatchKeys } from './batch-keys.ts'
import { Board } from './board.ts'
import { lastFrame } from './last-frame.ts'
import { paint, toned } from './line.ts'
import { showing } from './mount.tsx'
import { inTerminalColours, terminalSize } from './screen.ts'
import { Shell } from './shell.ts'
import { liveView } from './views/live.ts'
import { Vigil } from './vigil.ts'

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
      stderr.write('Planning… ')
      const clock = setInterval(() => {
        // Until the server has answered, a credential plugin may be prompting on this line.
        if (!state) return
        const line = [toned('accent', SPINNER.charAt(turn++ % SPINNER.length)), ` Planning: ${state}`]
        stderr.write(CLEAR_LINE + inTerminalColours(paint(line, terminalSize(stderr).width - 1).trimEnd(), env))
      }, SPIN_MS)
      try {
        return await work({
          onProgress(targets) {
            state = `${plural(targets, 'target')} so far`
          },
          onNote(note) {
            state = note
          },
        })
      } finally {
        clearInterval(clock)
        stderr.write(CLEAR_LINE)
      }
    },

    async attach(attachment) {
      const { session, batch } = attachment
      const { context } = session.kube
      const board = new Board()
      const tracked = board.track(batch)
      const shell = new Shell({ context, quit: session.inProcess ? STOP : DETACH, alert: () => board.trouble })
      const keys = new BatchKeys(shell, session)
      const vigil = new Vigil(attachment, { shell, board })
      shell.open(liveView(tracked, keys, () => vigil.hint()))
      const result = await showing(streams, shell, () => vigil.keep())
      stdout.write(`\n${inTerminalColours(lastFrame(context, tracked, terminalSize(stdout).width), env)}`)
      return result
    },
  }
}
