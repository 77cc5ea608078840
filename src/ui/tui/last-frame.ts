import { paintBlock } from './block.ts'
import type { Tracked } from './board.ts'
import { header } from './shell.ts'
import { phaseBadge, progressLines, requestLine } from './summary.ts'
import { plainRows } from './view.ts'
import { pagesPanel } from './views/live.ts'

const WIDEST = 100
const MAP_ROWS = 4

/** What stays in the scrollback. The result and the next command follow it. */
export function lastFrame(context: string, { batch }: Tracked, columns: number): string {
  const width = Math.min(columns, WIDEST)
  const pages = pagesPanel(batch, { width, height: MAP_ROWS + 2 })
  const blocks = [
    { width, height: 1, lines: [header(context, [batch.metadata.name], phaseBadge(batch, Date.now()), width)] },
    ...plainRows([requestLine(batch, width - 2), ...progressLines(batch, width - 2)], width),
    ...(pages.lines.length ? [{ ...pages, height: pages.lines.length + 2 }] : []),
  ]
  return blocks
    .flatMap(paintBlock)
    .map((row) => `${row.trimEnd()}\n`)
    .join('')
}
