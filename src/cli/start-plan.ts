import type { DryRun } from '../client/pipeline.ts'
import { readSavedPlan } from '../client/saved-plan/read.ts'
import { admitSavedPlan, checkSavedPlan, restoreBatch, runsInProcess } from '../client/saved-plan/start.ts'
import { readFlags } from '../text/flags.ts'
import { InputError } from '../text/input-error.ts'
import type { Invocation } from './command.ts'
import { applyInProcessDefault, connectSession, refuseDetach } from './connection.ts'
import { IN_PROCESS } from './flags.ts'
import { runAdmitted } from './run-request.ts'

export async function startSavedPlan(invocation: Invocation, dryRun: DryRun): Promise<number> {
  const { flags, given, words } = invocation
  if (dryRun === 'client' && flags.output)
    throw new InputError('a saved plan cannot be exported: an exported Batch makes its own plan', 'Leave out -o.')
  const saved = await readSavedPlan(words[0] ?? '')
  const { 'in-process': typed } = readFlags({ 'in-process': IN_PROCESS }, given)
  flags['in-process'] = runsInProcess(saved, typed)
  applyInProcessDefault(invocation, saved.spec)
  refuseDetach(invocation)
  const checked = await checkSavedPlan(saved, { inProcess: flags['in-process'] ?? false, dryRun })
  const session = await connectSession(invocation)
  const admitted = await admitSavedPlan(session, saved, checked)
  return runAdmitted(invocation, session, admitted, (progress) => restoreBatch(session, saved, admitted, progress))
}
