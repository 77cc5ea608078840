import { userContainer } from '../actions/policy.ts'
import { findAction } from '../actions/registry.ts'
import type { Batch } from '../api/batch.ts'
import { qualifiedName } from '../api/causes.ts'
import type { BatchSpec } from '../api/spec.ts'
import { applyDefaults, checkBatchRequest, type DefaultedRequest } from '../client/draft.ts'
import { startServerDryRun } from '../client/dry-run.ts'
import { findExisting } from '../client/existing.ts'
import { exportBatch } from '../client/export.ts'
import { type PlanPreview, type Purpose, prepare } from '../client/prepare.ts'
import { requireInstalled, type Session } from '../client/session.ts'
import { resumeBatch } from '../client/steer.ts'
import { submit } from '../client/submit.ts'
import { findUndo } from '../client/undone.ts'
import { resourceName } from '../kube/paths.ts'
import { resolveRequest } from '../plan/scope.ts'
import { unpackPart } from '../records/plan.ts'
import { plural } from '../text/count.ts'
import { toYaml } from '../text/documents.ts'
import { InputError } from '../text/input-error.ts'
import { safeLine } from '../text/safe.ts'
import { dryRunLines, undoneText } from '../ui/batch-text.ts'
import { plainPresenter } from '../ui/plain.ts'
import { planLines } from '../ui/plan-text.ts'
import type { Presenter } from '../ui/presenter.ts'
import { writeLines, writePaced } from '../ui/terminal.ts'
import { keepHeapSmall } from '../worker/heap.ts'
import { attach, checkAttaching, follow, holding, presenterOf, steerAndAttach } from './attach.ts'
import { confirm } from './confirm.ts'
import { commandsOf, sessionOf } from './connection.ts'
import { EXIT, toExitCode } from './exit.ts'
import { withConnection } from './hints.ts'
import type { Invocation } from './invocation.ts'
import { printResult } from './output.ts'
import { type Request, readBatchRequest } from './wish.ts'

const PACE_FLAGS = [
  ['maxParallel', '--max-parallel'],
  ['qps', '--qps'],
  ['maxFailures', '--max-failures'],
] as const

/** What every action does with its request: plan, ask, submit, and follow. */
export async function runAction(
  invocation: Invocation,
  request: Request,
  located?: { session: Session; namespace: string },
): Promise<number> {
  const { flags } = invocation
  const dryRun = flags.text('dry-run') ?? 'none'
  const wish = await readBatchRequest(flags, request)
  const checked = await checkBatchRequest(wish)
  checkMode(invocation, checked, dryRun)
  const session = located?.session ?? (await sessionOf(invocation))
  if (dryRun === 'none') await requireInstalled(session)
  const draft = await applyDefaults(
    session,
    { ...wish, batchNamespace: located?.namespace ?? wish.batchNamespace },
    checked,
  )
  if (dryRun === 'client' && flags.text('output')) return printExport(invocation, session, draft)
  if (dryRun !== 'none') return runDry(invocation, session, { ...draft, dryRun: true }, dryRun === 'server')

  const { batch: existing, abandoned } = await findExisting(session, draft)
  if (existing) return attachAgain(invocation, session, draft, existing)
  const presenter = await presenterOf(invocation)
  const proposal = await propose(invocation, presenter, session, draft, session.inProcess ? 'run here' : 'submit')
  await confirm(
    invocation,
    `${findAction(draft.spec).name} ${plural(proposal.plan.summary.targets, 'target')} in ${proposal.context}?`,
  )
  const onCommit = (): void => {
    invocation.changed = true
  }
  return holding(session, draft.name, async () =>
    attach(invocation, session, await submit(session, proposal, { abandoned, onCommit }), presenter),
  )
}

function checkMode({ flags }: Invocation, spec: BatchSpec, dryRun: string): void {
  checkAttaching(flags)
  const inProcess = flags.switch('in-process')
  if (userContainer(spec) && inProcess)
    throw new InputError('run cannot be --in-process: its containers are Jobs in the cluster')
  if (userContainer(spec) && dryRun === 'server')
    throw new InputError('run sends no write that the server could try', 'Use --dry-run=client.')
  const unused = inProcess && ['service-account', 'pod-settings', 'ttl'].find((name) => flags.text(name) !== undefined)
  if (unused) throw new InputError(`--${unused} has no meaning with --in-process`)
}

async function propose(
  invocation: Invocation,
  presenter: Presenter,
  session: Session,
  draft: DefaultedRequest,
  purpose: Purpose,
): Promise<PlanPreview> {
  const { flags, streams } = invocation
  keepHeapSmall()
  const proposal = await presenter.planning(async (planning) => {
    const prepared = await prepare(session, draft, purpose, planning)
    return { ...prepared, warnings: prepared.warnings.map((warning) => withConnection(warning, flags)) }
  })
  const { header, parts } = proposal.plan
  const results = flags.text('output') ? streams.stderr : streams.stdout
  for (const part of flags.switch('show-targets') ? parts : []) {
    const lines = unpackPart(header, part).map(
      (target) => `${safeLine(`${resourceName(target.resource)} ${qualifiedName(target)}`)}\n`,
    )
    await writePaced(results, lines.join(''))
  }
  writeLines(purpose === 'show' ? results : streams.stderr, planLines(proposal))
  return proposal
}

async function runDry(
  invocation: Invocation,
  session: Session,
  draft: DefaultedRequest,
  onServer: boolean,
): Promise<number> {
  const presenter = plainPresenter(invocation.streams.stderr)
  const proposal = await propose(invocation, presenter, session, draft, onServer ? 'run here' : 'show')
  if (!onServer) {
    writeLines(invocation.streams.stdout, ['Dry run: nothing was changed.'])
    return EXIT.ok
  }
  const rehearsal = await startServerDryRun(session, proposal)
  const result = await follow(invocation, rehearsal.session, rehearsal.batch, presenter, rehearsal.preview)
  const lines = dryRunLines(result.batch, rehearsal.effects())
  printResult(invocation, { document: result.batch, names: [], lines, aside: true })
  return toExitCode(result)
}

async function printExport(invocation: Invocation, { kube, store }: Session, draft: DefaultedRequest): Promise<number> {
  const items = exportBatch(draft, await resolveRequest(kube, store, draft))
  const names = items.map(({ kind, metadata }) => `${kind.toLowerCase()}/${metadata.name}`)
  if (invocation.flags.text('output') === 'yaml') invocation.streams.stdout.write(items.map(toYaml).join('---\n'))
  else printResult(invocation, { document: { apiVersion: 'v1', kind: 'List', items }, names, lines: [] })
  return EXIT.ok
}

async function attachAgain(
  invocation: Invocation,
  session: Session,
  { wish }: DefaultedRequest,
  existing: Batch,
): Promise<number> {
  const { metadata, spec, status } = existing
  const undo = await findUndo(session, existing)
  if (undo) {
    throw new InputError(
      `batch ${metadata.name} ran this request at ${status.completionTime ?? metadata.creationTimestamp}, and ${undoneText(undo)}`,
      'To do it again, choose another --name.',
    )
  }
  const mayGoOn = status.phase !== 'Succeeded' && !spec.cancelled
  const paceWarnings = PACE_FLAGS.flatMap(([field, flag]) => {
    const wanted = wish.spec[field]
    if (!mayGoOn || wanted === undefined || wanted === spec[field]) return []
    const command = commandsOf(invocation, session)('set', existing, [flag, String(wanted)])
    const when = session.inProcess ? ', while no process runs it' : ''
    return [`Warning: its ${field} stays ${spec[field] ?? 'the default'}. To change that${when}: ${command}`]
  })
  writeLines(invocation.streams.stderr, [
    `Batch ${metadata.name} exists with the same request: attaching to it.`,
    ...paceWarnings,
  ])
  // In process, an interrupted batch is a paused one. Only the pause after a canary waits for an explicit resume.
  const afterCanary = existing.status.conditions?.some(({ reason }) => reason === 'CanaryPassed')
  return steerAndAttach(invocation, session, existing, async (batch) =>
    session.inProcess && !afterCanary ? resumeBatch(session, batch) : batch,
  )
}
