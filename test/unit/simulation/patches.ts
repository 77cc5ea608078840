import { refusal } from './network.ts'

/** RFC 7386. */
export function mergePatch(value, patch) {
  if (patch === null || typeof patch !== 'object' || Array.isArray(patch)) return patch
  const merged = { ...value }
  for (const [key, change] of Object.entries(patch)) {
    if (change === null) delete merged[key]
    else merged[key] = mergePatch(merged[key], change)
  }
  return merged
}

/** RFC 6902 as the API server has it: a test for null passes on an absent field, and a failure says only 422. */
export function jsonPatch(object, operations) {
  const patched = structuredClone(object)
  for (const { op, path, value } of operations) {
    const keys = path.split('/').map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'))
    const key = keys.at(-1)
    const parent = keys.slice(1, -1).reduce((holder, step) => holder?.[step], patched)
    const fits =
      op === 'test'
        ? JSON.stringify(parent?.[key] ?? null) === JSON.stringify(value)
        : op === 'add' || key in (parent ?? {})
    if (!parent || !fits) throw refusal(422, 'Invalid')
    if (op === 'test') continue
    if (Array.isArray(parent)) {
      parent.splice(
        key === '-' ? parent.length : Number(key),
        op === 'add' ? 0 : 1,
        ...(op === 'remove' ? [] : [value]),
      )
    } else if (op === 'remove') delete parent[key]
    else parent[key] = value
  }
  return patched
}
