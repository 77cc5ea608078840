// The pipeline's first steps for a saved plan: checkSavedPlan, admitSavedPlan and restoreBatch.

import type { PlanProgress } from '../../actions/planner.ts'
import { userContainer } from '../../actions/policy.ts'
import { findAction } from '../../actions/registry.ts'
import { qualifiedName } from '../../api/causes.ts'
import { ANNOTATIONS, DEFAULT_BATCH_NAMESPACE } from '../../api/names.ts'
import { ignoring } from '../../api/requests.ts'
import { resolveGates } from '../../gates/resolve.ts'
import type { Kube } from '../../kube/client.ts'
import { discover } from '../../kube/discovery.ts'
import { isForbidden } from '../../kube/errors.ts'
import { Arranger } from '../../plan/arrange.ts'
import { type Plan, sealPlan } from '../../plan/plan.ts'
import type { WaveSize } from '../../plan/waves.ts'
import type { Identity } from '../../records/plan.ts'
import { formatCount } from '../../text/count.ts'
import { InputError } from '../../text/input-error.ts'
import { keepHeapSmall } from '../../worker/heap.ts'
import {
  type AdmittedRequest,
  type CheckedRequest,
  checkRequestOffline,
  type DryRun,
  findRunner,
  type PlannedBatch,
  presentPlan,
  refuseUndone,
} from '../pipeline.ts'
import { requireRights } from '../rbac/access-review.ts'
import { reachOfPlan } from '../rbac/rights.ts'
import { applyDefaults, type BatchRequest, type DefaultedRequest } from '../request/defaults.ts'
import { findExisting } from '../request/existing.ts'
import type { Session } from '../session.ts'
import { identifyCluster, isSameCluster } from '../sessions/cluster-identity.ts'
import type { SavedPlan } from './read.ts'
import { forceJudging, refuseNewerObjects, stillSelectedCheck } from './recheck.ts'

/** Undefined if neither the plan nor `typed`, which is --in-process on the command line, decides where it runs. */
export function runsInProcess({ name, head, spec }: SavedPlan, typed: boolean | undefined): boolean | undefined {
  if (head.inProcess && userContainer(spec) && !typed)
    throw new InputError(`${name} runs a program on this machine`, 'Read its command. To run that, add --in-process.')
  if (head.inProcess && typed === false) throw new InputError(`${name} was planned with --in-process, and runs only so`)
  // The batch to undo is stored in one place, and a container is no local program.
  const needsCluster = !head.inProcess && Boolean(userContainer(spec) || findAction(spec).undoes)
  if (needsCluster && typed)
    throw new InputError(`${name} was planned without --in-process, and runs only in the cluster`)
  return head.inProcess || (!needsCluster && typed)
}

export function checkSavedPlan(
  { head, input }: SavedPlan,
  options: { inProcess: boolean; dryRun: DryRun },
): Promise<CheckedRequest> {
  const { name, batchNamespace } = head
  return checkRequestOffline({ spec: head.request as BatchRequest['spec'], input, name, batchNamespace }, options)
}

/** As `admitRequest`. Only the batch that this very file started counts as `existing`. */
export async function admitSavedPlan(
  session: Session,
  saved: SavedPlan,
  { original, spec, dryRun }: CheckedRequest,
): Promise<AdmittedRequest> {
  const { kube } = session
  const { cluster, planned } = saved.head
  const current = await identifyCluster(kube)
  if (!isSameCluster(cluster, current)) {
    const describe = ({ context, server, uid }: typeof cluster): string =>
      `${context} (${server}${uid ? `, ID ${uid.slice(0, 8)}` : ''})`
    throw new InputError(
      `${saved.name} was planned for another cluster: ${describe(cluster)}, not ${describe(current)}`,
      'Choose that cluster with --context.',
    )
  }
  if (dryRun === 'none') await session.requireInstalled()
  const defaulted = await applyDefaults(session, original, spec)
  const request = {
    ...defaulted,
    // The namespace of this user's context has no say in what was planned.
    spec: { ...defaulted.spec, targets: spec.targets, gates: spec.gates },
    userRequest: { ...original, spec: { ...original.spec, targets: {} } },
    saved: { digest: saved.digest, ...planned },
  }
  if (dryRun !== 'none') return { request, dryRun }
  request.batchNamespace = await findBatchNamespace(session, request, saved)
  const found = await findExisting(session, request)
  if (found.existing && found.existing.metadata.annotations?.[ANNOTATIONS.savedPlan] !== saved.digest) {
    throw new InputError(
      `batch ${request.name} exists, and was not started from ${saved.name}`,
      'Remove that batch first, or plan again with another --name.',
    )
  }
  await refuseUndone(session, found.existing)
  return { request, dryRun, ...found }
}

/** Users with different rights have different defaults, and must still find the batch that one of them started. */
async function findBatchNamespace(
  { store }: Session,
  request: DefaultedRequest,
  { head, spec, digest }: SavedPlan,
): Promise<string> {
  const own = spec.targets.namespaces?.length === 1 ? spec.targets.namespaces : []
  const others = head.batchNamespace ? [] : [DEFAULT_BATCH_NAMESPACE, ...own]
  for (const namespace of others.filter((one) => one !== request.batchNamespace)) {
    const batch = await store.getBatch(namespace, request.name).catch(ignoring(isForbidden))
    if (batch?.metadata.annotations?.[ANNOTATIONS.savedPlan] === digest) return namespace
  }
  return request.batchNamespace
}

/** As `planBatch`, with the file's targets in place of a list. It checks the rights of this user, not the planner's. */
export async function restoreBatch(
  session: Session,
  saved: SavedPlan,
  admitted: AdmittedRequest,
  progress: PlanProgress = {},
): Promise<PlannedBatch> {
  keepHeapSmall()
  session.requireRunnable(admitted.request)
  const { request, dryRun } = admitted
  const runner = findRunner(session, dryRun)
  await runner?.requireBatchNamespace(request.batchNamespace)
  const plan = await restorePlan(session.kube, saved, request, progress)
  await requireRights(session.kube, runner?.permissionsToStart(request, reachOfPlan(request.spec, plan.header)) ?? [])
  await refuseNewerObjects(session.kube, saved)
  return presentPlan(session, admitted, plan)
}

export async function restorePlan(
  kube: Kube,
  saved: SavedPlan,
  { spec, input, batchNamespace }: Pick<DefaultedRequest, 'spec' | 'input' | 'batchNamespace'>,
  progress: PlanProgress = {},
): Promise<Plan> {
  const { types, secretValues, storage = [], status, details, warnings } = saved.head
  const isSelected = await stillSelectedCheck(kube, saved)
  const judged = forceJudging(spec)
  const waves = new Map<object, WaveSize>()
  const missing: Identity[] = []
  const leftOut = { count: 0, first: '' }
  const [first] = saved.entries()
  const arranger = new Arranger(spec, secretValues, first?.wave && { waves: [], groupKeys: [] })
  for (const {
    target: { groups = {}, existing: _uid, ...target },
    wave,
    isMissing,
  } of saved.entries()) {
    if (isMissing) {
      missing.push(target)
      continue
    }
    const size = wave && (waves.get(wave) ?? waves.set(wave, { name: wave.name, size: 0 }).get(wave))
    if (isSelected(target)) {
      arranger.add({ ...judged(target), placement: { values: groups } })
      if (size) size.size++
    } else if (!leftOut.count++) leftOut.first = qualifiedName(target)
    if (arranger.total % 2000 === 0) progress.onProgress?.(arranger.total)
  }
  // A larger wave must not take the place of the one that was to try the change out.
  if (arranger.total && waves.values().next().value?.size === 0)
    throw new InputError(
      `no target of the first wave of ${saved.name} is still selected`,
      'Plan again with --save-plan.',
    )

  const arranged = arranger.finishInOrder([...waves.values()].filter(({ size }) => size))
  for (const identity of missing) arranged.builder.addMissing(identity)
  const gates = spec.gates && resolveGates(await discover(kube), spec.gates, batchNamespace)
  const dropped = leftOut.count
    ? [
        `${formatCount(leftOut.count)} of the saved targets, such as ${leftOut.first}, will be left out: gone, or no longer selected`,
      ]
    : []
  function reindex(index: number): number {
    const type = types[index]
    if (!type) throw new InputError(`${saved.name} is not a valid plan: it has no type ${index}`)
    return arranged.builder.indexOf(type)
  }
  return sealPlan({ spec, input, selected: types, reach: { secretValues, gates } }, arranged, {
    storage: storage.map((crd) => ({ ...crd, resource: reindex(crd.resource) })),
    alsoWritten: saved.head.alsoWritten?.map(reindex),
    status,
    details,
    warnings: [...(warnings ?? []), ...dropped],
  })
}
