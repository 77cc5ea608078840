import { readFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { atMost, figure, median, rounds } from './support/figures.ts'
import { cpuSeconds } from './support/processes.ts'
import { answerMs, bundleProgram, openStage } from './support/tui.ts'

const SIZES = [
  { columns: 120, rows: 40, limitMs: 100 },
  { columns: 200, rows: 50, limitMs: 150 },
]

const SCENES = [
  {
    name: 'dashboard with 200 batches',
    screen: 'dashboard',
    samples: Array.from({ length: 200 }, (_, index) => ({
      name: `batch-${index}`,
      phase: index % 10 ? 'Succeeded' : 'Running',
    })),
    ready: /batch-\d/,
  },
  {
    name: 'live view of 5,000 pages',
    screen: 'live',
    samples: [{ pages: 5000, running: 60, failedPages: Array.from({ length: 100 }, (_, index) => index * 29) }],
    ready: /In progress/,
  },
  {
    name: 'list of 100,000 targets',
    screen: 'live',
    samples: [{ pages: 500, failedPages: [3, 40], hasRecords: true }],
    keys: 't',
    ready: /Targets 100,000/,
  },
]

const cpuMs = (pid) => cpuSeconds(readFileSync(`/proc/${pid}/stat`, 'utf8')) * 1000

async function measure(program, scene, size, smoke) {
  const [presses, idleMs] = smoke ? [5, 2000] : [60, 20_000]
  const terminal = await openStage(program, size, scene)
  await terminal.sees(scene.ready)
  const times = []
  for (let press = 0; press < presses; press++) times.push(await answerMs(terminal, press % 7 === 6 ? 'k' : 'j'))

  await sleep(smoke ? 0 : 2000)
  const before = cpuMs(terminal.pid())
  await sleep(idleMs)
  const idle = ((cpuMs(terminal.pid()) - before) * 100) / idleMs
  terminal.type('q')
  await terminal.exited
  return { usual: median(times), slowest: Math.max(...times), idle }
}

export default async function ({ smoke }) {
  const program = await bundleProgram()
  const results = []
  for (const scene of SCENES) {
    for (const { limitMs, ...size } of SIZES) {
      const runs = []
      for (let round = 0; round < rounds(smoke); round++) runs.push(await measure(program, scene, size, smoke))
      const title = `TUI, ${scene.name}, at ${size.columns}x${size.rows}`
      const [usual, slowest, idle] = ['usual', 'slowest', 'idle'].map((key) => runs.map((run) => run[key]))
      results.push(
        figure(`${title}: the median key`, usual, ' ms'),
        atMost(`${title}: the slowest key`, slowest, limitMs, ' ms'),
        atMost(`${title}: idle, with its clocks ticking`, idle, 2, '% of a core'),
      )
    }
  }
  return results
}
