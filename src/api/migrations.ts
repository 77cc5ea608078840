// What earlier releases stored in a Batch, in the form that this one writes.
import { isObject } from '../text/json.ts'
import { allPages, type PageSet, union } from './page-set.ts'
import type { Waiting } from './waiting.ts'

/** The plugin used to put `failFast` in the options of restart, scale and undo. It means the same in `spec.waiting`. */
export function migrateSpec<Spec extends { action: object; waiting?: Waiting }>(spec: Spec): Spec {
  const [name = '', options] = Object.entries(spec.action)[0] ?? []
  if (!isObject(options)) return spec
  const { failFast, ...others } = options
  if (typeof failFast !== 'boolean') return spec
  return { ...spec, action: { [name]: others }, waiting: { failFast, ...spec.waiting } }
}

/** The pages that ended with a failure in an earlier round. The engine used to store only a bound for them. */
export function retriedPages({ retried = '', retriedBelow }: { retried?: PageSet; retriedBelow?: number }): PageSet {
  return retriedBelow ? union(retried, allPages(retriedBelow)) : retried
}
