import { parseDuration } from '../text/duration.ts'
import { actionName, UNDOABLE } from './action.ts'
import type { Batch } from './batch.ts'
import type { BatchSpec, Targets } from './spec.ts'
import type { Task, Work } from './status.ts'

const TEN_MINUTES = 600_000

/** Whether each write starts work in another controller, which holds the slot until it ends. */
export function holdsSlot({ action }: BatchSpec): boolean {
  const undoesScale = action.undo?.of === 'scale' && action.undo.wait
  return Boolean(action.restart?.wait || action.scale?.wait || action.create?.for || undoesScale)
}

/** The tasks to show as the batch's slots: not those that are being made ready, or wound up. */
export function tasksInSlots({ spec, status }: Batch): Task[] {
  return (status.work?.tasks ?? [])
    .filter(({ state }) => state !== 'Ending')
    .filter(({ since }, index) => since || index < spec.maxParallel)
}

/** How many targets may fail before the batch halts. */
export function failureBudget(spec: BatchSpec, total: number): number {
  const { maxFailures, action } = spec
  if (typeof maxFailures === 'number') return maxFailures
  if (maxFailures) return Math.floor((total * Number.parseFloat(maxFailures)) / 100 + 1e-9)
  // An undo that stopped at the first field someone has edited would leave the rest unrestored.
  const goesOn = action.migrate || action.rewrite || action.undo
  return goesOn ? Number.POSITIVE_INFINITY : 0
}

export function inCanary({ plan, canaryPassed }: Work): boolean {
  return Boolean(plan?.canaryPages) && !canaryPassed
}

/** The budget in force: none until the canary has passed. */
export function presentBudget(spec: BatchSpec, work: Work): number {
  return inCanary(work) ? 0 : failureBudget(spec, work.plan?.targets ?? 0)
}

/** In milliseconds; undefined for no limit. */
export function targetTimeout({ targetTimeout, action }: BatchSpec): number | undefined {
  if (targetTimeout !== undefined) return parseDuration(targetTimeout) || undefined
  return action.create || action.run ? undefined : TEN_MINUTES
}

export function undoableAs({ action }: BatchSpec): (typeof UNDOABLE)[number] | undefined {
  return action.undo?.of ?? UNDOABLE.find((name) => name === actionName(action))
}

export function filtersObjects({ selector, fieldSelector, where }: Targets): boolean {
  return Boolean(selector || fieldSelector || where)
}

export function filtersNamespaces({
  namespaces,
  namespaceSelector,
  namespaceRegex,
  excludeNamespaces,
}: Targets): boolean {
  return Boolean(namespaces?.length || namespaceSelector || namespaceRegex || excludeNamespaces?.length)
}

/** The action and its resource types, as on the command line. */
export function describeRequest({ action, targets }: BatchSpec): string {
  const subject = action.undo?.batch ?? targets.group ?? targets.resources?.join(',')
  const each = subject && (action.create || action.run) ? 'for each' : undefined
  return [actionName(action), each, subject].filter(Boolean).join(' ')
}
