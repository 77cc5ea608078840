// A managedFields entry's fieldsV1: "f:NAME" is a field, and "k:KEYS" or "v:VALUE" an item of a list.
import { definedEntries, fieldAt, isObject, type Json, type JsonObject, parseExact, sameJson } from '../text/json.ts'

export type FieldSet = Record<string, unknown>

/** The part of a value that any of the sets covers. */
export function selectFields(value: Json, sets: FieldSet[]): Json {
  const select = (child: Json, inside: FieldSet[]): Json =>
    inside.every((set) => !Object.keys(set).length) ? child : selectFields(child, inside)
  if (Array.isArray(value)) {
    return value.flatMap((item) => {
      const inside = itemSets(sets, item)
      return inside.length ? [select(item, inside)] : []
    })
  }
  if (!isObject(value)) return value
  return mapMembers(value, (key, child) => {
    const inside = memberSets(sets, key)
    return inside.length ? select(child, inside) : undefined
  })
}

/** What server-side apply leaves of a value when a manager gives up `dropped`, and managers still hold `kept`. */
export function pruneFields(value: Json, dropped: FieldSet[], kept: FieldSet[]): Json {
  function prune(child: Json, droppedInside: FieldSet[], keptInside: FieldSet[]): Json | undefined {
    if (!droppedInside.length) return child
    return keptInside.length ? pruneFields(child, droppedInside, keptInside) : undefined
  }
  if (Array.isArray(value)) {
    return value
      .map((item) => prune(item, itemSets(dropped, item), itemSets(kept, item)))
      .filter((item) => item !== undefined)
  }
  if (!isObject(value)) return value
  return mapMembers(value, (key, child) => prune(child, memberSets(dropped, key), memberSets(kept, key)))
}

function mapMembers(object: JsonObject, change: (key: string, child: Json) => Json | undefined): JsonObject {
  const members = definedEntries(object).map(([key, child]) => [key, change(key, child)])
  return Object.fromEntries(members.filter(([, child]) => child !== undefined))
}

function memberSets(sets: FieldSet[], key: string): FieldSet[] {
  return sets.map((set) => set[`f:${key}`]).filter(isObject)
}

function itemSets(sets: FieldSet[], item: Json): FieldSet[] {
  const members = sets.flatMap((set) => Object.entries(set)).filter(([key]) => namesItem(key, item))
  return members.map(([, inside]) => inside).filter(isObject)
}

function namesItem(key: string, item: Json): boolean {
  if (key.startsWith('v:')) return sameJson(parseExact(key.slice(2)), item)
  if (!key.startsWith('k:')) return false
  const keys = definedEntries(parseExact(key.slice(2)) as JsonObject)
  // A manifest may leave out a key that has a default, such as a port's protocol.
  const given = keys.filter(([name]) => fieldAt(item, name) !== undefined)
  return given.length > 0 && given.every(([name, value]) => sameJson(value, fieldAt(item, name)))
}
