import { isDeepStrictEqual } from 'node:util'
import { Box, type BoxProps } from 'ink'
import { memo, type ReactElement, useEffect, useState } from 'react'
import stringWidth from 'string-width'
import { formatCount } from '../../../text/count.ts'
import { clip, safeLine } from '../../../text/safe.ts'
import type { Progress } from '../../phrases.ts'
import type { List } from '../hooks/use-list.ts'
import { useMeasured } from '../hooks/use-measured.ts'
import type { Label } from '../theme.ts'
import { Bar } from './bar.tsx'
import { FILL, Panel } from './panel.tsx'
import { Text, useColor } from './text.tsx'

type Cell = Label | { progress: Progress }

export interface Column<T> {
  title?: string
  cell(item: T): string | Cell
  /** A fixed width. Without it, the column fits its content. */
  width?: number
  /** The width that a column which fits its content keeps when room is short. */
  minWidth?: number
  right?: boolean
  /** The column is left out of a table narrower than this. */
  from?: number
}

interface Props<T> extends BoxProps {
  list: List<T>
  columns: Column<T>[]
  title: string
  note?: string
  /** What to say when there is no item. */
  empty: string
}

type Slot = { width: number; right?: boolean }

const GAP = 2
const MIN_WIDTH = 6

/** A list in a panel. Only the rows that are in view are rendered. */
export function Table<T>({ list, columns, empty, ...panel }: Props<T>): ReactElement {
  const { items, index, pageSize } = list
  const { ref, width, height } = useMeasured()
  const hasHeading = height > 2 && columns.some(({ title }) => title)
  const room = hasHeading ? height - 1 : height
  const [lastTop, setTop] = useState(0)
  const top = Math.max(0, index - Math.max(1, room) + 1, Math.min(lastTop, index, items.length - room))
  if (room && top !== lastTop) setTop(top)
  useEffect(() => {
    pageSize.current = Math.max(1, room)
  }, [pageSize, room])

  const shown = columns.filter(({ from = 0 }) => width >= from)
  const visible = items.slice(top, top + room)
  const heading = shown.map(({ title = '' }): Cell => ({ text: title, tone: 'faint' }))
  const rows = visible.map((item) => shown.map(({ cell }) => toCell(cell(item), width)))
  const slots = fitColumns(shown, [heading, ...rows], width)
  const place = room && items.length > room && `${formatCount(index + 1)} of ${formatCount(items.length)}`
  return (
    <Panel {...FILL} footer={place ? <Text tone="faint">{place}</Text> : undefined} {...panel}>
      <Box ref={ref} {...FILL} flexDirection="column">
        {!items.length && height > 0 && (
          <Text tone="faint" wrap="wrap">
            {list.filter.text ? 'Nothing matches the filter.' : empty}
          </Text>
        )}
        {hasHeading && items.length > 0 && <Row cells={heading} slots={slots} isChosen={false} />}
        {rows.map((cells, row) => (
          <Row key={top + row} cells={cells} slots={slots} isChosen={top + row === index} />
        ))}
      </Box>
    </Panel>
  )
}

function toCell(cell: string | Cell, width: number): Cell {
  if (typeof cell === 'string') return toCell({ text: cell }, width)
  return 'text' in cell ? { ...cell, text: safeLine(clip(cell.text, width)) } : cell
}

/** When room is short, the widest column gives way first, so that a long message cannot squeeze out a name. */
function fitColumns<T>(columns: Column<T>[], rows: Cell[][], room: number): Slot[] {
  const measure = (cell: Cell | undefined): number => (cell && 'text' in cell ? stringWidth(cell.text) : 0)
  const slots = columns.map(({ width, minWidth = MIN_WIDTH, right }, at) => ({
    width: width ?? Math.max(...rows.map((row) => measure(row[at]))),
    floor: width ?? minWidth,
    right,
  }))
  for (let over = slots.reduce((sum, { width }) => sum + width + GAP, 0) - room; over > 0; over--) {
    slots.reduce((a, b) => (b.width - b.floor > a.width - a.floor ? b : a)).width--
  }
  return slots.map(({ width, right }) => ({ width: Math.max(0, width), right }))
}

/** The chosen row has a mark as well as a colour. */
const Row = memo(function Row({ cells, slots, isChosen }: { cells: Cell[]; slots: Slot[]; isChosen: boolean }) {
  const background = useColor(isChosen ? 'highlight' : undefined)
  return (
    <Box height={1} flexShrink={0} paddingLeft={isChosen ? 0 : GAP} backgroundColor={background}>
      {isChosen && <Text tone="highlighted">{'› '}</Text>}
      {slots.map(({ width, right }, at) => {
        const cell = cells[at] as Cell
        const layout = { width, marginLeft: at && GAP, justifyContent: right ? 'flex-end' : undefined } as const
        return (
          <Box key={at} flexShrink={0} {...layout}>
            {'text' in cell ? (
              <Text tone={isChosen ? 'highlighted' : cell.tone} bold={isChosen}>
                {cell.text}
              </Text>
            ) : (
              <Bar progress={cell.progress} width={width} isChosen={isChosen} />
            )}
          </Box>
        )
      })}
    </Box>
  )
}, isDeepStrictEqual)
