import type { ManagedFieldsEntry } from '../kube/objects.ts'
import type { FieldSet } from './field-set.ts'

const ownerKey = ({ manager, operation, subresource }: ManagedFieldsEntry): string =>
  JSON.stringify([manager, operation, subresource ?? ''])

/** The managedFields entries in another API version. The plan keeps them, so that a patch can fix them with no read. */
export function staleEntries(
  entries: ManagedFieldsEntry[] | undefined,
  apiVersion: string,
): { stale?: [index: number, apiVersion: string][]; merge?: true } | undefined {
  const stale = (entries ?? []).flatMap((entry, index): [number, string][] =>
    entry.apiVersion && entry.apiVersion !== apiVersion ? [[index, entry.apiVersion]] : [],
  )
  if (!entries || !stale.length) return undefined
  // The server keeps one entry for each owner and version, so two entries of one owner must be merged first.
  return new Set(entries.map(ownerKey)).size < entries.length ? { merge: true } : { stale }
}

/** Every entry in the given version, with each owner's fields joined. */
export function relabelled(entries: ManagedFieldsEntry[], apiVersion: string): ManagedFieldsEntry[] {
  const byOwner = new Map<string, ManagedFieldsEntry>()
  for (const entry of entries) {
    const other = byOwner.get(ownerKey(entry))
    byOwner.set(ownerKey(entry), {
      ...entry,
      apiVersion,
      time: other?.time && other.time > (entry.time ?? '') ? other.time : entry.time,
      fieldsV1: other ? joinFields(other.fieldsV1 ?? {}, entry.fieldsV1 ?? {}) : entry.fieldsV1,
    })
  }
  return [...byOwner.values()]
}

function joinFields(a: FieldSet, b: FieldSet): FieldSet {
  const joined = { ...a, ...b }
  for (const key of Object.keys(a).filter((name) => Object.hasOwn(b, name))) {
    const sides = [a[key], b[key]] as [FieldSet, FieldSet]
    const children = joinFields(...sides)
    // An empty set means that the field itself is owned. Beside children, "." says that.
    const ownsItself = Object.keys(children).length > 0 && sides.some((side) => !Object.keys(side).length)
    joined[key] = ownsItself ? { '.': {}, ...children } : children
  }
  return joined
}
