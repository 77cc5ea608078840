import { definedEntries, isObject, type Json } from './json.ts'
import { unicodeEscape } from './safe.ts'

/** These fields say which object or list item is meant, and a message is useless without them. */
const IDENTIFYING = new Set(['apiVersion', 'kind', 'name', 'namespace', 'generateName', '$patch'])
/** A shorter value is hidden only where the message quotes it, or ordinary words would go too. */
const MIN_BARE_LENGTH = 4
const WORD = /[\p{L}\p{N}]/u
const HIDDEN = '<hidden>'

/** Hides each of the document's values in a message, also where the server has escaped, encoded or decoded it. */
export function redact(message: string, document: Json | undefined): string {
  const spellings = [...new Set(valuesIn(document).flatMap(listSpellings))].filter((text) => message.includes(text))
  return spellings.sort((a, b) => b.length - a.length).reduce(hide, message)
}

function hide(message: string, text: string): string {
  return message.replaceAll(text, (found, at: number) => {
    const [previous = '', next = ''] = [message[at - 1], message[at + found.length]]
    if (found.length < MIN_BARE_LENGTH) return /["']/.test(previous) && /["'\\]/.test(next) ? HIDDEN : found
    return found.length < 2 * MIN_BARE_LENGTH && (WORD.test(previous) || WORD.test(next)) ? found : HIDDEN
  })
}

function valuesIn(value: Json | undefined): string[] {
  if (Array.isArray(value)) return value.flatMap(valuesIn)
  if (isObject(value))
    return definedEntries(value).flatMap(([key, item]) => (IDENTIFYING.has(key) ? [] : valuesIn(item)))
  return value === undefined || value === null || value === '' || typeof value === 'boolean' ? [] : [String(value)]
}

function listSpellings(text: string): string[] {
  const escaped = (one: string): string => JSON.stringify(one).slice(1, -1)
  const decoded = Buffer.from(text, 'base64')
  const isBase64 = text.length >= 2 * MIN_BARE_LENGTH && decoded.toString('base64') === text
  const goEscaped = escaped(text).replace(/[<>&]/g, unicodeEscape)
  const others = [Buffer.from(text).toString('base64'), ...(isBase64 ? [decoded.toString()] : [])]
  return [text, escaped(text), escaped(escaped(text)), goEscaped, escaped(goEscaped), ...others]
}
