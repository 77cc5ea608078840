import { formatCount } from '../../text/count.ts'
import { faint, type Line, toned } from './line.ts'
import { type Column, tableLines } from './table.ts'
import type { Binding, Size, TextField } from './view.ts'

export interface ListSource<T> {
  items(): T[]
  /** The text that the filter searches. */
  text(item: T): string
  /** Identifies an item, so that the cursor stays on it while others come and go. The default is the item itself. */
  id?(item: T): unknown
  /** Keep the cursor on the last item until the user moves up, like `tail -f`. */
  tail?: boolean
}

/** A cursor and a filter over a list that changes. */
export class List<T> {
  readonly filter: TextField = { text: '' }
  filtering = false
  readonly #source: ListSource<T>
  #chosen: unknown
  #index = 0
  #top = 0
  #page = 10
  #filteredBy = ''

  constructor(source: ListSource<T>) {
    this.#source = source
  }

  matches(text: string): boolean {
    const lower = text.toLowerCase()
    return this.filter.text
      .toLowerCase()
      .split(' ')
      .every((word) => lower.includes(word))
  }

  get chosen(): T | undefined {
    return this.#refresh()[this.#index]
  }

  move(by: number): void {
    const items = this.#refresh()
    this.#index = Math.max(0, Math.min(items.length - 1, this.#index + by))
    const atTail = this.#source.tail && this.#index === items.length - 1
    this.#chosen = atTail ? undefined : this.#identify(items[this.#index])
  }

  draw(columns: Column<T>[], { width, height }: Size, empty: string): { lines: Line[]; position: Line } {
    const items = this.#refresh()
    if (!items.length)
      return { lines: [[faint(this.filter.text ? 'Nothing matches the filter.' : empty)]], position: [] }
    const headed = height > 2 && columns.some(({ title }) => title)
    this.#page = Math.max(1, headed ? height - 1 : height)
    this.#top = Math.max(0, this.#index - this.#page + 1, Math.min(this.#top, this.#index, items.length - this.#page))
    const lines = tableLines(columns, items.slice(this.#top, this.#top + this.#page), width, items[this.#index])
    const place = `${formatCount(this.#index + 1)} of ${formatCount(items.length)}`
    return { lines: lines.slice(headed ? 0 : 1), position: items.length > this.#page ? [faint(place)] : [] }
  }

  /** The movement keys that are not characters, for use while text is being typed. */
  arrows(): Binding[] {
    return this.#moves().map((binding) => ({ ...binding, keys: binding.keys.filter((key) => key.length > 1) }))
  }

  /** The view's own keys with the list's, or only the filter's while it is being typed. */
  bindings(own: Binding[]): Binding[] {
    const set = (filtering: boolean, text = this.filter.text): void => {
      this.filtering = filtering
      this.filter.text = text
    }
    const clear = { keys: ['esc'], label: 'clear', help: 'Clear the filter', run: () => set(false, '') }
    const keep = { keys: ['enter'], label: 'keep', help: 'Keep the filter', run: () => set(false) }
    if (this.filtering) return [keep, clear, ...this.arrows()]
    const filter = { keys: ['/'], label: 'filter', help: 'Show only rows with these words', run: () => set(true) }
    return [...own, filter, ...(this.filter.text ? [clear] : []), ...this.#moves()]
  }

  field(): TextField | undefined {
    return this.filtering ? this.filter : undefined
  }

  hint(): Line | undefined {
    if (!this.filtering && !this.filter.text) return undefined
    return [toned('accent', '/'), this.filter.text, this.filtering ? '▏' : '']
  }

  #moves(): Binding[] {
    const pair = (back: string[], on: string[], shown: string, help: string, step: () => number): Binding => ({
      keys: [...back, ...on],
      shown,
      help,
      run: (key) => this.move(back.includes(key) ? -step() : step()),
    })
    return [
      pair(['k', 'up'], ['j', 'down'], 'j k ↓ ↑', 'Move down or up', () => 1),
      pair(['pageup', 'ctrl-b'], ['pagedown', 'ctrl-f'], 'pgdn pgup', 'Move by a screen', () => this.#page),
      pair(['g', 'home'], ['G', 'end'], 'g G', 'Go to the first or the last', () => Number.MAX_SAFE_INTEGER),
    ]
  }

  #identify(item: T | undefined): unknown {
    return item !== undefined && this.#source.id ? this.#source.id(item) : item
  }

  /** Returns the items that pass the filter, and moves the index to where the chosen item now is. */
  #refresh(): T[] {
    const { items, text, tail } = this.#source
    const passing = this.filter.text ? items().filter((item) => this.matches(text(item))) : items()
    if (this.#filteredBy !== this.filter.text) {
      this.#filteredBy = this.filter.text
      this.#chosen = undefined
      this.#index = 0
    }
    const last = Math.max(0, passing.length - 1)
    const found = this.#chosen === undefined ? -1 : passing.findIndex((item) => this.#identify(item) === this.#chosen)
    this.#index = found >= 0 ? found : tail ? last : Math.min(this.#index, last)
    // Pin the cursor to its item, or a row that arrives above it would receive the next key.
    if (!tail) this.#chosen = this.#identify(passing[this.#index])
    return passing
  }
}
