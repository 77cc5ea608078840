import stringWidth from 'string-width'
import { safeLine } from '../../text/safe.ts'

/** Mid tones, which can be read on a light and on a dark background alike. */
const TONES = {
  accent: ['38;5;32', '39'],
  good: ['38;5;29', '39'],
  warn: ['38;5;166', '39'],
  bad: ['38;5;197', '39'],
  faint: ['38;5;244', '39'],
  strong: ['1', '22'],
  chosen: ['7', '27'],
}

export type Tone = keyof typeof TONES
export type Span = string | { text: string; tone: Tone }
/** Text stays apart from its style until `paint`, so nothing that a server says can reach the terminal raw. */
export type Line = Span[]

/** ASCII and our own glyphs, which need no costly measuring. */
const NARROW = /^[ -~×·…›←-↓─-◗✓✗]*$/
let graphemes: Intl.Segmenter | undefined

export const toned = (tone: Tone, text: string): Span => ({ text, tone })
export const faint = (text: string): Span => toned('faint', text)
export const strong = (text: string): Span => toned('strong', text)

const spanText = (span: Span): string => (typeof span === 'string' ? span : span.text)
const measure = (text: string): number => (NARROW.test(text) ? text.length : stringWidth(text))

export function plainText(line: Line): string {
  return line.map(spanText).join('')
}

export function lineWidth(line: Line): number {
  return measure(safeLine(plainText(line)))
}

/** The longest prefix that fits, of a text that has been through `safeLine`. */
function head(text: string, width: number): string {
  if (NARROW.test(text)) return text.slice(0, Math.max(0, width))
  graphemes ??= new Intl.Segmenter()
  let taken = ''
  let room = width
  for (const { segment } of graphemes.segment(text.slice(0, width * 16))) {
    room -= measure(segment)
    if (room < 0) break
    taken += segment
  }
  return taken
}

/** Makes a line exactly `width` cells wide: cut with an ellipsis, or padded. */
export function fit(line: Line, width: number): Line {
  const fitted: Line = []
  const cut = lineWidth(line) > width
  let room = Math.max(0, cut ? width - 1 : width)
  for (const span of line) {
    const whole = safeLine(spanText(span))
    const text = cut ? head(whole, room) : whole
    fitted.push(typeof span === 'string' ? text : { ...span, text })
    room -= measure(text)
    if (text !== whole) break
  }
  return [...fitted, cut && width > 0 ? '…' : '', ' '.repeat(Math.max(0, room))]
}

export function paint(line: Line, width: number): string {
  const styled = (span: Span): string =>
    typeof span === 'string' || !span.text
      ? spanText(span)
      : `\x1b[${TONES[span.tone][0]}m${span.text}\x1b[${TONES[span.tone][1]}m`
  return fit(line, width).map(styled).join('')
}

/** Puts one part at each edge, and cuts the left one if both do not fit. */
export function spread(left: Line, right: Line, width: number): Line {
  return [...fit(left, Math.max(0, width - lineWidth(right) - 1)), ' ', ...right]
}

export function joined(parts: (Line | false | undefined | 0 | '')[], separator: Span = faint(' · ')): Line {
  return parts.flatMap((part) => (part ? [separator, ...part] : [])).slice(1)
}

/** Wraps at spaces where possible. Text beyond `maxLines` lines stays on the last line, for `fit` to cut. */
export function wrap(text: string, width: number, maxLines = 1000): string[] {
  const lines: string[] = []
  let rest = safeLine(text)
  while (lines.length < maxLines - 1) {
    const fits = head(rest, width)
    if (!fits || fits === rest) break
    const space = rest.lastIndexOf(' ', fits.length)
    const end = space > width / 3 ? space : fits.length
    lines.push(rest.slice(0, end))
    rest = rest.slice(end).trimStart()
  }
  return [...lines, rest]
}

export function wrapped(tone: Tone | undefined, text: string, width: number, maxLines?: number): Line[] {
  return wrap(text, width, maxLines).map((part) => [tone ? toned(tone, part) : part])
}
