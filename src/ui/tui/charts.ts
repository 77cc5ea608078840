import type { Progress } from '../phrases.ts'
import { faint, type Line, type Tone, toned } from './line.ts'
import type { Size } from './view.ts'

const LEVELS = '▁▂▃▄▅▆▇█'

/** The bar is full only when nothing is pending, and one failure in a million still takes a cell. */
export function progressBar({ total, failed, pending }: Progress, width: number, glyphs = '█░'): Line {
  const done = total ? Math.floor(((total - pending) * width) / total) : width
  const bad = failed ? Math.min(width, Math.max(1, Math.floor((failed * width) / total))) : 0
  const good = Math.max(0, done - bad)
  return [
    toned(pending || failed ? 'accent' : 'good', glyphs.charAt(0).repeat(good)),
    toned('bad', '✗'.repeat(bad)),
    faint(glyphs.charAt(1).repeat(Math.max(0, width - good - bad))),
  ]
}

/** Charts the latest values that fit, scaled from zero. A chart of one row is a sparkline. */
export function barChart(values: number[], { width, height }: Size, tone: Tone): Line[] {
  const shown = values.slice(Math.max(0, values.length - width))
  const top = Math.max(0, ...shown) || 1
  const eighths = shown.map((value) => Math.max(1, Math.round((value / top) * height * LEVELS.length)))
  return Array.from({ length: height }, (_, row) => {
    const floor = (height - 1 - row) * LEVELS.length
    const bars = eighths.map((level) => LEVELS[Math.min(LEVELS.length, level - floor) - 1] ?? ' ')
    return [faint((floor ? ' ' : '▁').repeat(width - shown.length)), toned(tone, bars.join(''))]
  })
}
