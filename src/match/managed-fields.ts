import type { ManagedFieldsEntry } from '../kube/objects.ts'

type Fields = Record<string, unknown>

const ownerOf = ({ manager, operation, subresource }: ManagedFieldsEntry): string =>
  JSON.stringify([manager, operation, subresource ?? ''])

/** What the plan keeps, so that one patch can relabel the entries without a read. */
export function staleEntries(
  entries: ManagedFieldsEntry[] | undefined,
  apiVersion: string,
): { stale?: [index: number, apiVersion: string][]; merge?: true } | undefined {
  const stale = (entries ?? []).flatMap((entry, index): [number, string][] =>
    entry.apiVersion && entry.apiVersion !== apiVersion ? [[index, entry.apiVersion]] : [],
  )
  if (!entries || !stale.length) return undefined
  // The server keeps one entry for each owner and version, and would drop the other's fields.
  return new Set(entries.map(ownerOf)).size < entries.length ? { merge: true } : { stale }
}

/** Every entry in the given version, with each owner's fields joined. */
export function relabelled(entries: ManagedFieldsEntry[], apiVersion: string): ManagedFieldsEntry[] {
  const byOwner = new Map<string, ManagedFieldsEntry>()
  for (const entry of entries) {
    const other = byOwner.get(ownerOf(entry))
    byOwner.set(ownerOf(entry), {
      ...entry,
      apiVersion,
      time: other?.time && other.time > (entry.time ?? '') ? other.time : entry.time,
      fieldsV1: other ? joinFields(other.fieldsV1 ?? {}, entry.fieldsV1 ?? {}) : entry.fieldsV1,
    })
  }
  return [...byOwner.values()]
}

function joinFields(a: Fields, b: Fields): Fields {
  const joined = { ...a, ...b }
  for (const key of Object.keys(a).filter((name) => Object.hasOwn(b, name))) {
    const sides = [a[key], b[key]] as [Fields, Fields]
    const children = joinFields(...sides)
    // An empty set means that the field itself is owned. Beside children, "." says that.
    const ownsItself = Object.keys(children).length > 0 && sides.some((side) => !Object.keys(side).length)
    joined[key] = ownsItself ? { '.': {}, ...children } : children
  }
  return joined
}
