import { errorText } from '../error-text.ts'
import { faint, strong, toned } from '../line.ts'
import { List } from '../list.ts'
import type { Shell } from '../shell.ts'
import type { Column } from '../table.ts'
import { inside } from '../view.ts'

interface Choice<T> {
  name: string
  /** Other names, such as "cm", that put the choice first when one is typed whole. */
  aliases?: string[]
  note?: string
  value: T
}

interface Picker<T> {
  title: string
  question: string
  choices: Choice<T>[] | Promise<Choice<T>[]>
  empty?: string
  /** Whether Space marks several choices. */
  several?: boolean
  onPick(values: [T, ...T[]]): void
}

/** Opens a list that narrows as the user types. */
export function openPicker<T>(shell: Shell, picker: Picker<T>): void {
  let choices = Array.isArray(picker.choices) ? picker.choices : []
  let empty = 'Reading…'
  const marked = new Set<Choice<T>>()
  const rank = ({ name, aliases = [] }: Choice<T>): number => {
    const typed = list.filter.text.toLowerCase()
    return name === typed || aliases.includes(typed) ? 0 : name.startsWith(typed) ? 1 : 2
  }
  const list: List<Choice<T>> = new List({
    items: () => choices.toSorted((a, b) => rank(a) - rank(b)),
    text: ({ name, aliases = [], note = '' }) => [name, ...aliases, note].join(' '),
  })
  Promise.resolve(picker.choices)
    .then((loaded) => {
      choices = loaded
      empty = picker.empty ?? 'There is nothing to choose.'
    })
    .catch((error: unknown) => {
      empty = `✗ ${errorText(error)}`
    })
    .finally(() => shell.onChange())

  function mark(): void {
    const chosen = list.chosen
    if (chosen && !marked.delete(chosen)) marked.add(chosen)
  }

  function pick(): void {
    const [first = list.chosen, ...others] = marked
    if (first) picker.onPick([first.value, ...others.map(({ value }) => value)])
  }

  const box = (choice: Choice<T>): string => (picker.several ? (marked.has(choice) ? '[x] ' : '[ ] ') : '')
  const columns: Column<Choice<T>>[] = [
    { title: '', cell: (choice) => [box(choice), choice.name] },
    { title: '', from: 50, cell: ({ note = '' }) => [faint(note)] },
  ]
  shell.open({
    title: () => picker.title,
    field: () => list.filter,
    hint: () => [
      toned('accent', '/'),
      `${list.filter.text}▏`,
      faint(marked.size ? ` ${marked.size} marked` : list.filter.text ? '' : 'type to search'),
    ],
    bindings: () => [
      { keys: [], shown: '↑↓', label: 'move', help: 'Move', run() {} },
      ...(picker.several ? [{ keys: [' '], shown: 'space', label: 'mark', help: 'Mark several', run: mark }] : []),
      { keys: ['enter'], label: 'choose', help: 'Choose', run: pick },
      ...list.arrows(),
    ],
    draw(size) {
      const { lines, position } = list.draw(columns, inside(size), empty)
      return size.height < 3 ? [] : [[{ ...size, title: [strong(picker.question)], lines, footer: position }]]
    },
  })
}
