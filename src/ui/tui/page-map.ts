import { pagesIn } from '../../api/page-set.ts'
import type { Work } from '../../api/status.ts'
import { faint, joined, type Line, toned } from './line.ts'
import type { Size } from './view.ts'

const DONE = { rank: 0, name: 'done', glyph: '■', tone: 'good' } as const
const WAITING = { rank: 1, name: 'to do', glyph: '□', tone: 'faint' } as const
const ACTIVE = { rank: 2, name: 'active', glyph: '◆', tone: 'accent' } as const
const FAILED = { rank: 3, name: 'failed', glyph: '✗', tone: 'bad' } as const
/** By rank. A cell that stands for several pages shows the highest-ranked state among them. */
const STATES = [DONE, WAITING, ACTIVE, FAILED]
const TASK_STATES = { Waiting: WAITING, Starting: ACTIVE, Working: ACTIVE, Ending: ACTIVE, Held: FAILED }

export const MAP_LEGEND: Line = joined(
  [DONE, ACTIVE, FAILED, WAITING].map(({ name, glyph, tone }) => [toned(tone, glyph), faint(` ${name}`)]),
  ' ',
)

export function pageMap(work: Work | undefined, { width, height }: Size): { lines: Line[]; pagesPerCell: number } {
  const total = work?.plan?.pages ?? 0
  if (width < 1 || height < 1 || !work || !total) return { lines: [], pagesPerCell: 1 }
  const gap = total <= Math.floor(width / 2) * height ? ' ' : ''
  const columns = gap ? Math.floor(width / 2) : width
  const pagesPerCell = Math.ceil(total / (columns * height))
  const cells = new Uint8Array(Math.ceil(total / pagesPerCell))
  const mark = (page: number, { rank }: { rank: number }): void => {
    const cell = Math.floor(page / pagesPerCell)
    cells[cell] = Math.max(cells[cell] ?? 0, rank)
  }
  for (const page of pagesIn(work.waiting)) mark(page, WAITING)
  for (const page of pagesIn(work.failed)) mark(page, FAILED)
  for (const { kind, page, state } of work.tasks) if (kind === 'page') mark(page, TASK_STATES[state])

  const lines = Array.from({ length: Math.ceil(cells.length / columns) }, (_, row) => {
    const digits = cells.subarray(row * columns, (row + 1) * columns).join('')
    return (digits.match(/(.)\1*/g) ?? []).map((run) => {
      const { glyph, tone } = STATES[Number(run[0])] ?? DONE
      return toned(tone, (glyph + gap).repeat(run.length))
    })
  })
  return { lines, pagesPerCell }
}
