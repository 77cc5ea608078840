const UNSAFE = /[\p{Cc}\p{Cs}\p{Bidi_Control}\u2028\u2029\u200b\ufeff]/gu
const SHORT_ESCAPES: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' }

/** Escapes line breaks, control characters and invisible ones, so that the text is one harmless line in a terminal. */
export function safeLine(text: string): string {
  return text.replace(UNSAFE, (character) => SHORT_ESCAPES[character] ?? spellOut(character))
}

/** Escapes the control characters that JSON leaves as they are, and that a terminal would obey. */
export function safeJson(json: string): string {
  return json.replace(/[\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g, unicodeEscape)
}

function spellOut(character: string): string {
  return unicodeEscape(character).replace('u00', 'x')
}

/** The result's `length`, ellipsis included, is at most `maxChars`. */
export function clip(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text
  if (maxChars < 1) return ''
  return `${text.slice(0, maxChars - 1).replace(/[\ud800-\udbff]$/, '')}…`
}

/** A user's text for a message: clipped, escaped and in quotes. */
export function quoted(text: string): string {
  return `"${safeLine(clip(text, 120))}"`
}

/** Inside JSON or a quoted YAML string, one UTF-16 unit as `\uXXXX`. */
export function unicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`
}
