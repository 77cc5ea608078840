import { faint, strong, toned } from '../line.ts'
import { List } from '../list.ts'
import type { Column } from '../table.ts'
import { type Binding, inside, type View } from '../view.ts'

type Entry = Pick<Binding, 'keys' | 'shown' | 'help'>

const EVERYWHERE: Entry[] = [
  { keys: ['ctrl-c'], help: 'Leave, with exit code 130' },
  { keys: ['ctrl-z'], help: 'Suspend; "fg" comes back' },
  { keys: ['ctrl-l'], help: 'Draw the screen again' },
]
const COLUMNS: Column<Entry>[] = [
  { title: '', width: 9, cell: ({ keys, shown }) => [toned('accent', shown ?? keys[0] ?? '')] },
  { title: '', cell: ({ help }) => [help] },
]

export function helpView(bindings: Entry[]): View {
  const entries = [...bindings, ...EVERYWHERE]
  const list = new List({ items: () => entries, text: ({ help }) => help })
  return {
    title: () => 'help',
    isHelp: true,
    bindings: () => list.bindings([]),
    field: () => list.field(),
    hint: () => list.hint() ?? [faint('These are the keys of the screen that you came from.')],
    draw(size) {
      const { lines, position } = list.draw(COLUMNS, inside(size), '')
      return [[{ ...size, title: [strong('Keys')], lines, footer: position }]]
    },
  }
}
