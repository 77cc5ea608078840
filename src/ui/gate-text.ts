import type { BatchSpec } from '../api/spec.ts'
import type { Field } from './fields.ts'

/** The windows and gates, for the plan and the status. */
export function gateFields({ windows = [], gates = {} }: BatchSpec): Field[] {
  const { wait = [], promql = [], prometheus, defaultNamespace } = gates
  return [
    ['Windows', ...windows],
    [
      'Gates',
      ...wait,
      ...(defaultNamespace ? [`(without -n, in namespace ${defaultNamespace})`] : []),
      ...promql.map((query) => `no sample of ${query} at ${prometheus}`),
    ],
  ]
}

/** What the plan's estimate leaves out. */
export function heldTime({ windows, gates }: BatchSpec): string {
  return windows?.length || gates ? ', plus any wait for a window or gate' : ''
}
