import { fieldAt, isNumeric, isObject, type Json, type JsonObject } from '../text/json.ts'

export function listConditions(object: JsonObject): JsonObject[] {
  const conditions = fieldAt(object, 'status', 'conditions')
  return Array.isArray(conditions) ? conditions.filter(isObject) : []
}

export function textAt(value: Json | undefined, ...keys: string[]): string | undefined {
  const found = fieldAt(value, ...keys)
  return (typeof found === 'string' && found.trim()) || undefined
}

export function numberAt(value: Json | undefined, ...keys: string[]): number | undefined {
  const found = fieldAt(value, ...keys)
  // Some controllers write their observedGeneration as text.
  return isNumeric(found) || (typeof found === 'string' && /^\d+$/.test(found)) ? Number(found) : undefined
}

/** Says so if the status is about an earlier spec. As in kubectl, a condition's own word comes before the status's. */
export function staleness(object: JsonObject, condition?: Json): string | undefined {
  const generation = numberAt(object, 'metadata', 'generation')
  const observed = numberAt(condition, 'observedGeneration') ?? numberAt(object, 'status', 'observedGeneration')
  if (generation === undefined || observed === undefined || observed >= generation) return undefined
  return `the status is for generation ${observed}, not ${generation}`
}
