import { faint, fit, joined, type Line, lineWidth, plainText, toned } from './line.ts'

export interface Column<T> {
  title: string
  cell(item: T): Line
  /** A fixed width. Without it, the column fits its content, and shrinks when there is no room. */
  width?: number
  right?: boolean
  /** The column is left out of a table narrower than this. */
  from?: number
}

const GAP = 2

/** A heading and a row for each item. The chosen row has a mark as well as a style. */
export function tableLines<T>(columns: Column<T>[], items: T[], width: number, chosen?: T): Line[] {
  const shown = columns.filter(({ from = 0 }) => width >= from)
  const rows = [shown.map(({ title }) => [faint(title)]), ...items.map((item) => shown.map(({ cell }) => cell(item)))]
  const widths = shown.map(
    (column, at) => column.width ?? Math.min(width, Math.max(...rows.map((row) => lineWidth(row[at] ?? [])))),
  )
  const flexible = shown.flatMap((column, at) => (column.width ? [] : [at]))
  for (let over = widths.reduce((sum, one) => sum + one + GAP, 0) - width; over > 0 && flexible.length; over--) {
    const widest = flexible.reduce((a, b) => ((widths[b] ?? 0) > (widths[a] ?? 0) ? b : a))
    widths[widest] = Math.max(1, (widths[widest] ?? 0) - 1)
  }
  return rows.map((row, index) => {
    const cells = row.map((cell, at) => {
      const room = widths[at] ?? 0
      return fit(shown[at]?.right ? [' '.repeat(Math.max(0, room - lineWidth(cell))), ...cell] : cell, room)
    })
    const line = joined(cells, ' '.repeat(GAP))
    const isChosen = index > 0 && items[index - 1] === chosen
    return isChosen ? [toned('chosen', plainText(fit(['› ', ...line], width)))] : ['  ', ...line]
  })
}
