// The writes to a node, and the waits on it.

import { MERGE_PATCH } from '../../api/requests.ts'
import { change } from '../../diff/changes.ts'
import { type LiveObject, objectPath, type Success, type TargetContext, TargetFailure } from '../../handling/context.ts'
import { applyEdit } from '../../handling/edit.ts'
import { readLive } from '../../handling/live.ts'
import { whileItExists } from '../../handling/status-checks.ts'
import type { Verdict } from '../../health/rollout.ts'
import { isReady } from '../../objects/pods.ts'
import { textAt } from '../../objects/status.ts'
import type { Target } from '../../records/plan.ts'
import { fieldAt } from '../../text/json.ts'
import type { Progress } from './progress.ts'

const UNSCHEDULABLE = ['spec', 'unschedulable']

export function isCordoned(node: LiveObject): boolean {
  return fieldAt(node, ...UNSCHEDULABLE) === true
}

export function readBootId(node: LiveObject): string | undefined {
  return textAt(node, 'status', 'nodeInfo', 'bootID')
}

/** Undefined if the node is gone. Fails the target if the node takes pods again. */
export async function readCordoned(target: Target, context: TargetContext): Promise<LiveObject | undefined> {
  const node = await readLive(target, context)
  if (!node || isCordoned(node) || context.dryRun) return node
  throw new TargetFailure('Uncordoned', 'someone else uncordoned it while it was drained')
}

export function nodeDeleted(): TargetFailure {
  return new TargetFailure('NodeDeleted', 'someone else deleted it while it was drained')
}

/** An edit like any other, whose intent is kept inside the node's. */
export function cordon(target: Target, context: TargetContext, progress: Progress, bootId?: string): Promise<Success> {
  const editing: TargetContext = {
    ...context,
    get intent() {
      return progress.fields.changes && context.intent
    },
    recordIntent: ({ changes, unapplied }) => progress.save({ bootId }, { changes, unapplied }),
    amendIntent: ({ changes, unapplied }) => progress.amend({}, { changes, unapplied }),
    withdrawIntent() {
      progress.amend({}, { changes: undefined })
      if (progress.state.step === 'cordon') context.withdrawIntent()
    },
    preview() {},
  }
  return applyEdit(target, editing, {
    propose: (node) => (isCordoned(node) ? [] : [change(UNSCHEDULABLE, fieldAt(node, ...UNSCHEDULABLE), true)]),
  })
}

export async function uncordon(target: Target, context: TargetContext, progress: Progress): Promise<void> {
  const body = { metadata: { uid: target.uid }, spec: { unschedulable: null } }
  const node = await context.send({ method: 'PATCH', path: objectPath(target), contentType: MERGE_PATCH, body })
  if (isCordoned(node)) throw new TargetFailure('NotApplied', 'the server did not store the uncordon')
  // Nothing is left to undo, and a later cordon is someone else's.
  progress.amend({}, { changes: undefined })
}

/** A rebooting node can still show Ready, so only a new bootID proves the reboot. */
export function awaitReboot(target: Target, context: TargetContext, earlier: string | undefined): Promise<void> {
  const check = (node: LiveObject): Verdict =>
    verdict((readBootId(node) ?? earlier) !== earlier, 'AwaitingReboot', 'it has not rebooted: its bootID is the same')
  return context.observe(target, whileItExists(target, check))
}

export function awaitReady(target: Target, context: TargetContext): Promise<void> {
  const check = (node: LiveObject): Verdict => verdict(isReady(node), 'NodeNotReady', 'it is not Ready')
  return context.observe(target, whileItExists(target, check))
}

function verdict(isDone: boolean, reason: string, message: string): Verdict {
  if (isDone) return { state: 'done', message: 'done' }
  return { state: 'progressing', message, problem: { reason, message, severity: 'normal' } }
}
