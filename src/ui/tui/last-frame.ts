import type { Batch } from '../../api/batch.ts'
import { paintBlock } from './block.ts'
import { header } from './shell.ts'
import { phaseBadge, progressLines, requestLine } from './summary.ts'
import { plainRows } from './view.ts'
import { pagesPanel } from './views/live.ts'

const MAX_WIDTH = 100
const MAP_ROWS = 4

/** The summary that stays in the scrollback when the live view closes, above the result. */
export function lastFrame(context: string, batch: Batch, columns: number): string {
  const width = Math.min(columns, MAX_WIDTH)
  const pages = pagesPanel(batch, { width, height: MAP_ROWS + 2 })
  const blocks = [
    { width, height: 1, lines: [header(context, [batch.metadata.name], phaseBadge(batch), width)] },
    ...plainRows([requestLine(batch, width - 2), ...progressLines(batch, width - 2)], width),
    ...(pages.lines.length ? [{ ...pages, height: pages.lines.length + 2 }] : []),
  ]
  return blocks
    .flatMap(paintBlock)
    .map((row) => `${row.trimEnd()}\n`)
    .join('')
}
