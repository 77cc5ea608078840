import { definedEntries, isObject, type Json } from './json.ts'
import { unicodeEscape } from './safe.ts'
import { resolvePlain } from './yaml-scalar.ts'

const PLAIN = /^(?:[A-Za-z/][\w ./:@=,()+-]*(?<![ :])|\d+[A-Za-z]+)$/
// Characters that YAML 1.1 forbids or reads as line breaks, and those that a terminal would obey.
const NEEDS_ESCAPE = /[^\P{Cc}\n]|[\p{Cs}\p{Bidi_Control}\u2028\u2029\ufeff\ufffe\uffff]/gu
const MAX_SIMPLE_KEY = 1000

/** Block YAML in kubectl's layout. Text is quoted unless every YAML version would read it as that text. */
export function yamlLines(value: Json): string[] {
  if (!isBlock(value)) return [inline(value)]
  if (isObject(value)) return definedEntries(value).flatMap(([key, item]) => memberLines(inline(key), item))
  return (value as Json[]).flatMap((item) => {
    const [first, ...rest] = yamlLines(item)
    return [`- ${first}`, ...indented(rest)]
  })
}

function memberLines(key: string, value: Json): string[] {
  if (key.length > MAX_SIMPLE_KEY) return [`? ${key}`, ...memberLines('', value)]
  if (isBlock(value)) return [`${key}:`, ...(isObject(value) ? indented(yamlLines(value)) : yamlLines(value))]
  if (typeof value !== 'string' || !fitsLiteralBlock(value)) return [`${key}: ${inline(value)}`]
  return [`${key}: ${value.endsWith('\n') ? '|' : '|-'}`, ...indented(value.replace(/\n$/, '').split('\n'))]
}

function isBlock(value: Json): boolean {
  return Array.isArray(value) ? value.length > 0 : isObject(value) && definedEntries(value).length > 0
}

function fitsLiteralBlock(text: string): boolean {
  return text.includes('\n') && !/^\s| \n| $|\n\n$/.test(text) && text.search(NEEDS_ESCAPE) < 0
}

function indented(lines: string[]): string[] {
  return lines.map((line) => line && `  ${line}`)
}

function inline(value: Json): string {
  if (typeof value === 'bigint') return String(value)
  if (typeof value !== 'string') return JSON.stringify(value)
  if (PLAIN.test(value) && !value.includes(': ') && resolvePlain(value) === value) return value
  return JSON.stringify(value).replace(NEEDS_ESCAPE, unicodeEscape)
}
