// What earlier releases stored in a Batch, in the form that this one writes.
import { isObject } from '../text/json.ts'
import type { BatchSpec } from './spec.ts'

/** The plugin used to put `failFast` in the options of restart, scale and undo. It means the same in `spec.waiting`. */
export function migrateSpec(spec: BatchSpec): BatchSpec {
  const [name = '', options] = Object.entries(spec.action)[0] ?? []
  if (!isObject(options)) return spec
  const { failFast, ...others } = options
  if (typeof failFast !== 'boolean') return spec
  return { ...spec, action: { [name]: others }, waiting: { failFast, ...spec.waiting } }
}
