// biome-ignore-all lint/suspicious/noArrayIndexKey: a cell of the map is its place
import { Box, type BoxProps } from 'ink'
import type { ReactElement } from 'react'
import type { Batch } from '../../../api/batch.ts'
import { pagesIn } from '../../../api/page-set.ts'
import type { Work } from '../../../api/status.ts'
import { formatCount } from '../../../text/count.ts'
import { useMeasured } from '../hooks/use-measured.ts'
import type { Label } from '../theme.ts'
import { FILL, Panel } from './panel.tsx'
import { Text } from './text.tsx'

const DONE = { rank: 0, name: 'done', glyph: '■', tone: 'good' } as const
const WAITING = { rank: 1, name: 'to do', glyph: '□', tone: 'faint' } as const
const ACTIVE = { rank: 2, name: 'active', glyph: '◆', tone: 'accent' } as const
const FAILED = { rank: 3, name: 'failed', glyph: '✗', tone: 'bad' } as const
/** By rank. A cell that stands for several pages shows the highest-ranked state among them. */
const STATES = [DONE, WAITING, ACTIVE, FAILED]
const TASK_STATES = { Waiting: WAITING, Starting: ACTIVE, Working: ACTIVE, Ending: ACTIVE, Held: FAILED }

/** Each row as runs of cells in one state. */
export function mapPages(work: Work | undefined, width: number, height: number): { rows: Label[][]; perCell: number } {
  const total = work?.plan?.pages ?? 0
  if (width < 1 || height < 1 || !work || !total) return { rows: [], perCell: 1 }
  const gap = total <= Math.floor(width / 2) * height ? ' ' : ''
  const columns = gap ? Math.floor(width / 2) : width
  const perCell = Math.ceil(total / (columns * height))
  const cells = new Uint8Array(Math.ceil(total / perCell))
  const mark = (page: number, { rank }: { rank: number }): void => {
    const cell = Math.floor(page / perCell)
    cells[cell] = Math.max(cells[cell] ?? 0, rank)
  }
  for (const page of pagesIn(work.waiting)) mark(page, WAITING)
  for (const page of pagesIn(work.failed)) mark(page, FAILED)
  for (const { kind, page, state } of work.tasks) if (kind === 'page') mark(page, TASK_STATES[state])

  const rows = Array.from({ length: Math.ceil(cells.length / columns) }, (_, row) => {
    const ranks = cells.subarray(row * columns, (row + 1) * columns).join('')
    return (ranks.match(/(.)\1*/g) ?? []).map((run) => {
      const { glyph, tone } = STATES[Number(run[0])] ?? DONE
      return { text: (glyph + gap).repeat(run.length), tone }
    })
  })
  return { rows, perCell }
}

export function PageMap({ batch: { status }, ...box }: { batch: Batch } & BoxProps): ReactElement {
  const { ref, width, height } = useMeasured()
  const { rows, perCell } = mapPages(status.work, width, height)
  const count = status.pages && `${formatCount(status.pages.succeeded)} of ${formatCount(status.pages.total)}`
  const legend = [DONE, ACTIVE, FAILED, WAITING].map(({ name, glyph, tone }, index) => (
    <Text key={name} tone="faint">
      {index ? ' ' : ''}
      <Text tone={tone}>{glyph}</Text> {name}
    </Text>
  ))
  return (
    <Panel title="Pages" note={perCell > 1 ? `${count}, ${perCell} a cell` : count} footer={legend} {...box}>
      <Box ref={ref} {...FILL} flexDirection="column">
        {rows.map((runs, row) => (
          <Text key={row}>
            {runs.map(({ text, tone }, index) => (
              <Text key={index} tone={tone}>
                {text}
              </Text>
            ))}
          </Text>
        ))}
      </Box>
    </Panel>
  )
}
