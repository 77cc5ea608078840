import { readFileSync } from 'node:fs'
import { atMost, figure, median } from './support/figures.ts'
import { answerMs, bundleProgram, openStage } from './support/tui.ts'

const SCENE = { screen: 'live', samples: [{ pages: 5000, running: 20, failedPages: [1] }], isChanging: true }

const residentMiB = (pid) => Number(readFileSync(`/proc/${pid}/status`, 'utf8').match(/VmRSS:\s+(\d+)/)[1]) / 1024

/** Each answered key is one frame at least. The first fifth of them warms the heap up. */
export default async function ({ smoke }) {
  const frames = smoke ? 100 : 20_000
  const terminal = await openStage(await bundleProgram(), { columns: 120, rows: 40 }, SCENE)
  const sizes = []
  for (let frame = 0; frame < frames; frame++) {
    await answerMs(terminal, Math.floor(frame / 15) % 2 ? 'k' : 'j')
    sizes.push(residentMiB(terminal.pid()))
  }
  terminal.type('q')
  await terminal.exited

  const [early, late] = [1, 4].map((fifth) => median(sizes.slice((fifth * frames) / 5, ((fifth + 1) * frames) / 5)))
  const title = `TUI, ${frames.toLocaleString('en')} changing frames at 120x40`
  return [
    figure(`${title}: memory in the last fifth`, [late], ' MiB'),
    atMost(`${title}: against the second fifth`, [late / early], 1.1, ' x'),
  ]
}
