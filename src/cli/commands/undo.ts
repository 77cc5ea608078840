import { findBatch, LATEST } from '../../client/find.ts'
import { requireSameCluster } from '../../client/in-process.ts'
import { reportsScale } from '../../match/rollout.ts'
import { readOriginal, undoOf } from '../../plan/reversal.ts'
import { InputError } from '../../text/input-error.ts'
import { runAction } from '../action.ts'
import { locate } from '../connection.ts'
import { expectWords, type Invocation } from '../invocation.ts'
import { readWaitingFlags } from '../waiting-flags.ts'

export async function run(invocation: Invocation): Promise<number> {
  expectWords(invocation, 1, "a batch's name")
  const { flags, words } = invocation
  if (words[0] === LATEST && flags.switch('yes')) {
    throw new InputError(
      'undo --yes needs a real name',
      'Run twice, it would undo its own undo. See "kubectl concur list".',
    )
  }
  const located = await locate(invocation)
  const { session, namespace } = located
  const original = await findBatch(session, namespace, words[0] ?? '')
  if (session.inProcess) await requireSameCluster(session.kube, original)
  const undo = undoOf(original)
  const scaled =
    undo.of === 'scale' ? (await readOriginal(session.store, namespace, { ...undo, wait: true })).header.resources : []
  const waiting = readWaitingFlags(invocation, scaled.some(reportsScale))
  if (scaled.length && !scaled.some(reportsScale)) {
    if (waiting.wait) {
      throw new InputError(`a ${scaled[0]?.kind} has no standard way to say that it has scaled`, 'Leave out --wait.')
    }
    waiting.wait = false
  }
  return runAction(invocation, { action: { undo: { ...undo, ...waiting } } }, located)
}
