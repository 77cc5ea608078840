import { type Line, strong, wrapped } from '../line.ts'
import type { List } from '../list.ts'
import type { Column } from '../table.ts'
import { inside, type Layout, plainRows, type Size } from '../view.ts'

interface ListWithDetail<T> {
  list: List<T>
  title: Line
  columns: Column<T>[]
  empty: string
  detail(item: T): { title: string; text: string }
}

/** A list, with the whole text of the chosen row below it. */
export function drawListWithDetail<T>(content: ListWithDetail<T>, { width, height }: Size): Layout {
  const { list, title, columns, empty, detail } = content
  const chosen = list.chosen
  const shown = chosen === undefined ? undefined : detail(chosen)
  if (height < 12) {
    const text = shown ? wrapped(undefined, shown.text, width - 2, Math.max(1, height - 3)) : []
    const room = { width: width - 2, height: Math.max(0, height - text.length) }
    return [plainRows(list.draw(columns, room, empty).lines, width, room.height), plainRows(text, width)]
  }
  const text = shown ? wrapped(undefined, shown.text, width - 4, Math.floor(height / 2)) : []
  const below = shown ? Math.max(3, text.length) + 2 : 0
  const above = { width, height: height - below }
  const { lines, position } = list.draw(columns, inside(above), empty)
  return [
    [{ ...above, title, lines, footer: position }],
    [{ width, height: below, title: [strong(shown?.title ?? '')], lines: text }],
  ]
}
