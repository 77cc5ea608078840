import { once } from 'node:events'
import { errorText } from './error-text.ts'
import { edit, isCharacter } from './keys.ts'
import { faint, joined, type Line, lineWidth, spread, strong, type Tone, toned, wrapped } from './line.ts'
import { type Binding, type Layout, plainRows, type Size, type View } from './view.ts'
import { helpView } from './views/help.ts'

export interface ShellOptions {
  context: string
  /** The label and help of `q`. */
  quit: Pick<Binding, 'label' | 'help'>
  /** A warning that replaces the view's hint, such as a lost connection. */
  alert?(): string | undefined
}

const NOTICE_MS = 4000
const ERROR_MS = 12_000
/** The keys that `script` and similar programs send when their own input ends. No person pressed them. */
const END_OF_INPUT = ['ctrl-d', 'ctrl-`']

/** What every screen shares: the stack of views, the header, the keys, notices and questions. */
export class Shell {
  /** Whether a person has pressed any key. */
  attended = false
  onChange = (): void => {}
  readonly #options: ShellOptions
  readonly #left = new AbortController()
  readonly #interrupted = new AbortController()
  /** Aborts on `q`. */
  readonly left = this.#left.signal
  /** Aborts on Ctrl-C. */
  readonly interrupted = this.#interrupted.signal
  readonly #views: View[] = []
  #notice?: { tone?: Tone; text: string; until: number }
  #question?: { text: string; onYes(): void }
  #pasting = false
  #unfinished: Promise<unknown> = Promise.resolve()

  constructor(options: ShellOptions) {
    this.#options = options
  }

  open(view: View): void {
    this.#views.push(view)
    this.onChange()
  }

  /** Closes the top view, or all that are above the first `depth`. */
  back(depth = this.#views.length - 1): void {
    for (const view of this.#views.splice(depth)) view.close?.()
    this.onChange()
  }

  say(text: string, tone?: Tone): void {
    this.#notice = { text, tone, until: Date.now() + (tone === 'bad' ? ERROR_MS : NOTICE_MS) }
    this.onChange()
  }

  showError(error: unknown): void {
    this.say(`✗ ${errorText(error)}`, 'bad')
  }

  ask(text: string, onYes: () => void): void {
    this.#question = { text, onYes }
  }

  /** Registers a request in flight for `finish` to wait on, so that a quick `q` does not lose it. */
  hold(change: Promise<unknown>): void {
    this.#unfinished = this.#unfinished.then(() => change)
  }

  async finish(signal: AbortSignal): Promise<void> {
    if (!signal.aborted) await Promise.race([this.#unfinished, once(signal, 'abort')])
  }

  press(key: string): void {
    const field = this.#views.at(-1)?.field?.()
    const question = this.#question
    this.attended ||= !END_OF_INPUT.includes(key)
    this.#notice = undefined
    this.#question = undefined
    if (key === 'ctrl-c') this.#interrupted.abort()
    else if (key.startsWith('paste-')) this.#pasting = key === 'paste-start'
    // A paste into the wrong window must not steer a batch.
    else if (this.#pasting) field && isCharacter(key) && edit(field, key)
    else if (question) /^y$/i.test(key) && question.onYes()
    else {
      const binding = this.#bindings().find(({ keys }) => keys.includes(key))
      if (binding) binding.run(key)
      else if (field) edit(field, key)
    }
    this.onChange()
  }

  draw({ width, height }: Size): Layout {
    const view = this.#views.at(-1)
    if (!view) return []
    const message = this.#message(view, width - 2, height < 16 ? 2 : 3)
    const body = { width, height: Math.max(0, height - 2 - message.length) }
    const drawn = view.draw(body)
    const used = drawn.reduce((sum, [block]) => sum + (block?.height ?? 0), 0)
    const titles = this.#views.map((one) => one.title())
    return [
      [{ width, height: 1, lines: [header(this.#options.context, titles, view.badge?.() ?? [], width)] }],
      ...drawn,
      plainRows([], width, Math.max(0, body.height - used)),
      plainRows([...message, keyBar(this.#question ? ANSWERS : this.#bindings(), width - 2)], width),
    ]
  }

  #message(view: View, width: number, maxLines: number): Line[] {
    if (this.#question) return wrapped('warn', `${this.#question.text} [y/N]`, width, maxLines)
    const notice = this.#notice
    if (notice && Date.now() < notice.until) return wrapped(notice.tone, notice.text, width, maxLines)
    const alert = this.#options.alert?.()
    return alert ? wrapped('warn', `! ${alert}`, width, maxLines) : [view.hint?.() ?? []]
  }

  #bindings(): Binding[] {
    const view = this.#views.at(-1)
    const own = view?.bindings() ?? []
    const back = { keys: ['esc'], label: 'back', help: 'Go back', run: () => this.back() }
    const nested = this.#views.length > 1 && !own.some(({ keys }) => keys.includes('esc')) ? [back] : []
    if (view?.field?.()) return [...own, ...nested]
    const quit = { ...this.#options.quit, keys: ['q'], run: () => this.#left.abort() }
    const help: Binding = {
      keys: ['?'],
      label: 'help',
      help: 'Show this help',
      run: () => (view?.isHelp ? this.back() : this.open(helpView([...own, ...nested, help, quit]))),
    }
    return [...own, ...nested, help, quit]
  }
}

const ANSWERS = [
  { keys: ['y'], label: 'yes' },
  { keys: ['n'], label: 'no' },
]

/** A narrow header drops titles first and keeps the context, which says what cluster a key will act on. */
export function header(context: string, titles: string[], badge: Line, width: number): Line {
  const right = [...badge, ' ']
  const trail = (shown: string[]): Line => joined([[strong(context)], ...shown.map((text) => [text])], faint(' › '))
  const brand = [toned('chosen', ' concur '), ' ']
  const choices = [titles, titles.slice(-2), titles.slice(-1)].map((shown) => [...brand, ...trail(shown)])
  const left = choices.find((line) => lineWidth(line) + lineWidth(right) < width)
  return spread(left ?? [' ', ...trail(titles.slice(-1))], right, width)
}

/** When the keys do not all fit, the bar keeps the last two: help and quit. */
function keyBar(bindings: Pick<Binding, 'keys' | 'label' | 'shown'>[], width: number): Line {
  const items = bindings.flatMap(({ keys, shown, label }) =>
    label ? [[toned('accent', shown ?? keys[0] ?? ''), ` ${label}`]] : [],
  )
  while (items.length > 2 && lineWidth(joined(items, '  ')) > width) items.splice(-3, 1)
  return joined(items, '  ')
}
