import { findAction } from '../actions/registry.ts'
import { pageNumber } from '../api/names.ts'
import { isForbidden } from '../kube/errors.ts'
import type { Checkpoint } from '../records/checkpoint.ts'
import { RecordError } from '../records/codec.ts'
import { readHeader } from '../records/plan.ts'
import { Stopped, TargetFailure } from '../target/context.ts'
import { InputError } from '../text/input-error.ts'
import { type AttemptResult, Journal, Superseded } from './journal.ts'
import { AttemptWatcher } from './orders.ts'
import { runPage } from './page.ts'
import type { Assignment, Shift } from './shift.ts'

/** Does one Job's work, and leaves the result in the task's checkpoint. Throws only what another attempt may get past. */
export async function runAttempt(assignment: Assignment): Promise<Checkpoint | undefined> {
  const { store, attempt, signal } = assignment
  const orders = await AttemptWatcher.follow(store, attempt, signal)
  try {
    if (orders.leave.aborted) return undefined
    const journal = await Journal.claim(store, attempt, orders.batch.status.work)
    return await journal.end(await work({ ...assignment, orders, journal }).catch(endingFor))
  } catch (error) {
    if (!(error instanceof Superseded)) throw error
    return undefined
  } finally {
    orders.close()
  }
}

async function work(shift: Shift): Promise<AttemptResult> {
  const { store, orders, attempt } = shift
  if (attempt.task === 'plan') return (await import('./planning.ts')).runPlanning(shift)
  const { metadata, spec, status } = orders.batch
  const header = await readHeader(store, metadata, spec.plan?.digest ?? status.work?.plan?.digest ?? '')
  const page = pageNumber(attempt.task)
  if (page !== undefined) return runPage(shift, header, page)

  await shift.journal.save()
  try {
    const finished =
      (await findAction(spec).finish?.run({ kube: shift.kube, spec, header, signal: orders.leave })) ?? {}
    return { state: finished.error ? 'stopped' : 'done', ...finished }
  } catch (error) {
    if (!isForbidden(error) && !(error instanceof TargetFailure)) throw error
    return { state: 'stopped', error: { reason: 'TrimFailed', message: (error as Error).message } }
  }
}

function endingFor(error: unknown): AttemptResult {
  if (error instanceof Stopped) return { state: 'stopped' }
  if (error instanceof RecordError) return { state: 'stopped', error: { reason: 'BadRecord', message: error.message } }
  if (error instanceof InputError)
    return { state: 'stopped', error: { reason: 'InvalidInput', message: error.message } }
  throw error
}
