import type { Terminal } from '@xterm/headless'

export interface Theme {
  background: string
  foreground: string
}

export interface Shot {
  /** One piece of SVG for each row. */
  rows: string[]
  atMs: number
}

export const DARK: Theme = { background: '#16181d', foreground: '#d8dee9' }

const CELL = { width: 8.43, height: 17 }
const MARGIN = 12
const FONT = "14px 'DejaVu Sans Mono',Menlo,Consolas,monospace"
const CUBE = [0, 95, 135, 175, 215, 255]

const px = (cells: number): number => Number((cells * CELL.width).toFixed(1))
const escaped = (text: string): string => text.replace(/[&<>]/g, (char) => `&#${char.charCodeAt(0)};`)

/** The screens use only the colour cube and the greys of the 256 colours. */
function colourOf(index: number, isInPalette: boolean): string | undefined {
  if (!isInPalette || index < 16) return undefined
  const level = (unit: number): number | undefined =>
    index > 231 ? 8 + (index - 232) * 10 : CUBE[Math.floor((index - 16) / unit) % 6]
  return `rgb(${[36, 6, 1].map(level)})`
}

export function shoot(terminal: Terminal, theme: Theme): string[] {
  const { active } = terminal.buffer
  return Array.from({ length: terminal.rows }, (_, row) => {
    const runs: { at: number; cells: number; text: string; style: string; ground?: string }[] = []
    for (let at = 0; at < terminal.cols; at++) {
      const cell = active.getLine(active.baseY + row)?.getCell(at)
      if (!cell?.getWidth()) continue
      const [fore, back] = [
        colourOf(cell.getFgColor(), cell.isFgPalette()),
        colourOf(cell.getBgColor(), cell.isBgPalette()),
      ]
      const [fill, ground] = cell.isInverse() ? [back ?? theme.background, fore ?? theme.foreground] : [fore, back]
      const style = (fill ? ` fill="${fill}"` : '') + (cell.isBold() ? ' font-weight="bold"' : '')
      if (runs.at(-1)?.style !== style || runs.at(-1)?.ground !== ground)
        runs.push({ at, cells: 0, text: '', style, ground })
      const run = runs.at(-1) as (typeof runs)[number]
      run.text += cell.getChars() || ' '
      run.cells += cell.getWidth()
    }
    return runs
      .map(({ at, cells, text, style, ground }) => {
        const rect = ground ? `<rect x="${px(at)}" width="${px(cells)}" height="${CELL.height}" fill="${ground}"/>` : ''
        const shown = text.trim()
        const before = text.length - text.trimStart().length
        const length = px(cells - (text.length - shown.length))
        // textLength keeps the columns in line whichever font the reader has.
        const place = `x="${px(at + before)}" y="13" textLength="${length}" lengthAdjust="spacingAndGlyphs"`
        return rect + (shown && `<text ${place}${style}>${escaped(shown).replaceAll(' ', '\u00a0')}</text>`)
      })
      .join('')
  })
}

/** A film strip that slides past a window. Each distinct row is stored once. */
export function toSvg(shots: Shot[], columns: number, durationMs: number, theme: Theme): string {
  const width = Math.ceil(px(columns)) + 2 * MARGIN
  const height = (shots[0]?.rows.length ?? 0) * CELL.height + 2 * MARGIN
  const ids = new Map([...new Set(shots.flatMap(({ rows }) => rows))].map((row, id) => [row, `r${id.toString(36)}`]))
  const frames = shots.map(({ rows }, index) => {
    const uses = rows.map((row, at) => row && `<use href="#${ids.get(row)}" y="${at * CELL.height}"/>`)
    return `<g transform="translate(${MARGIN} ${index * height + MARGIN})">${uses.join('')}</g>`
  })
  const stops = shots.map(
    ({ atMs }, index) => `${((atMs * 100) / durationMs).toFixed(3)}%{transform:translateY(${-index * height}px)}`,
  )
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}">`,
    '<title>kubectl concur in a terminal</title>',
    `<style>svg{font:${FONT}}#film{animation:play ${durationMs}ms step-end infinite}@keyframes play{${stops.join('')}}</style>`,
    `<rect width="${width}" height="${height}" rx="6" fill="${theme.background}"/>`,
    '<defs>',
    ...[...ids].map(([row, id]) => `<g id="${id}">${row}</g>`),
    '</defs>',
    `<g id="film" fill="${theme.foreground}">`,
    ...frames,
    '</g></svg>\n',
  ].join('\n')
}
