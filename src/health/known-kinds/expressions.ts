// Pieces of CEL that many rules share.
import type { HealthRule } from '../rule.ts'

/** The object has a condition of this type and status. */
export function condition(type: string, status = 'True'): string {
  return `status.conditions.exists(c, c.type == '${type}' && c.status == '${status}')`
}

export function isOneOf(field: string, ...values: string[]): string {
  return `${field} in [${values.map((value) => `'${value}'`).join(', ')}]`
}

/** A field such as "3/3" has the same number on both sides. */
export function allOf(field: string): string {
  return `${field}.split('/')[0] == ${field}.split('/')[1]`
}

/** The same rule for several kinds of one group. */
export function forKinds(
  apiVersion: string,
  kinds: string,
  expressions: Omit<HealthRule, 'apiVersion' | 'kind'>,
): HealthRule[] {
  return kinds.split(/\s+/).map((kind) => ({ apiVersion, kind, ...expressions }))
}

/** For a kind whose state is one word in one field. */
export function byWord(field: string, ready: string[], failed: string[] = []): Pick<HealthRule, 'current' | 'failed'> {
  return { current: isOneOf(field, ...ready), ...(failed.length && { failed: isOneOf(field, ...failed) }) }
}

/** For a kind that has a status in its schema, which nothing writes by default. */
export const ONCE_STORED = { current: 'true' }
