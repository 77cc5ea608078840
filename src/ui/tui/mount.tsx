import { EventEmitter } from 'node:events'
import { render, useInput } from 'ink'
import type { ReactElement } from 'react'
import type { Streams } from '../terminal.ts'
import { Frame, fill, geometryKey } from './frame.tsx'
import { parseKeys } from './keys.ts'
import { Screen, terminalSize } from './screen.ts'
import type { Shell } from './shell.ts'
import type { Layout } from './view.ts'

const TICK_MS = 1000
/** Changes from the cluster are drawn at most this often. A key press is drawn at once. */
const REDRAW_MS = 100

function Root({ layout, onKey }: { layout: Layout; onKey(key: string): void }): ReactElement {
  useInput((input, key) => parseKeys(input, key).forEach(onKey))
  return <Frame layout={layout} />
}

/** Shows the shell while `work` runs, and gives the terminal back however that ends. */
export async function withTerminal<T>(streams: Streams, shell: Shell, work: () => Promise<T>): Promise<T> {
  const { stdin, stdout } = streams
  const screen = new Screen(streams)
  const canvas = Object.assign(new EventEmitter(), {
    columns: terminalSize(stdout).width,
    frame: '',
    write(frame: string): void {
      canvas.frame = frame
    },
  })
  let geometry = ''
  let due: { at: number; timer: NodeJS.Timeout } | undefined

  function draw(): void {
    clearTimeout(due?.timer)
    due = undefined
    const layout = shell.draw(terminalSize(stdout))
    if (geometryKey(layout) !== geometry) ink.rerender(<Root layout={layout} onKey={onKey} />)
    geometry = geometryKey(layout)
    screen.show(fill(canvas.frame, layout))
  }

  function drawWithin(ms: number): void {
    if (due && due.at <= performance.now() + ms) return
    clearTimeout(due?.timer)
    due = { at: performance.now() + ms, timer: setTimeout(draw, ms) }
  }

  function redraw(): void {
    canvas.columns = terminalSize(stdout).width
    screen.forget()
    drawWithin(0)
  }

  function onKey(key: string): void {
    if (key === 'ctrl-z') suspend(0)
    else if (key === 'ctrl-l') redraw()
    else shell.press(key)
    drawWithin(0)
  }

  /** In raw mode the kernel does not act on Ctrl-Z, so this sends SIGTSTP. A `pid` of 0 is the whole process group. */
  function suspend(pid: number): void {
    if (process.platform === 'win32') return
    screen.close()
    process.off('SIGTSTP', onStop)
    process.kill(pid, 'SIGTSTP')
    process.on('SIGTSTP', onStop)
    screen.open()
    redraw()
  }

  const onStop = (): void => suspend(process.pid)
  const onExit = (): void => screen.close()
  const onHangUp = (): void => shell.press('ctrl-c')
  screen.open()
  const ink = render(<Root layout={[]} onKey={onKey} />, {
    stdin,
    stdout: canvas as unknown as NodeJS.WriteStream,
    // In debug mode, Ink writes each frame whole, with no cursor movements.
    debug: true,
    exitOnCtrlC: false,
    patchConsole: false,
    isScreenReaderEnabled: false,
  })
  const crashed = ink.waitUntilExit().then(() => new Promise<never>(() => {}))
  const timer = setInterval(draw, TICK_MS)
  shell.onChange = () => drawWithin(REDRAW_MS)
  process.on('exit', onExit).on('SIGTSTP', onStop)
  stdout.on('resize', redraw)
  stdin.on('error', onHangUp)
  drawWithin(0)
  try {
    return await Promise.race([work(), crashed])
  } finally {
    shell.onChange = () => {}
    shell.back(0)
    clearInterval(timer)
    clearTimeout(due?.timer)
    stdout.off('resize', redraw)
    process.off('exit', onExit).off('SIGTSTP', onStop)
    screen.close()
    ink.unmount()
  }
}
