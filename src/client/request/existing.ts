import { type Batch, isOver, isWellFormed, wellFormed } from '../../api/batch.ts'
import { withoutCredentials } from '../../api/gates.ts'
import { ignoring } from '../../api/requests.ts'
import type { BatchSpec } from '../../api/spec.ts'
import { isForbidden } from '../../kube/errors.ts'
import { pause } from '../../kube/waiting.ts'
import { withoutList } from '../../records/bound-list.ts'
import { RecordError } from '../../records/codec.ts'
import { userInput } from '../../records/input.ts'
import { InputError } from '../../text/input-error.ts'
import { sameJson } from '../../text/json.ts'
import type { Pace } from '../batches/pace.ts'
import { hasOwnAccount } from '../rbac/grant.ts'
import type { Session } from '../session.ts'
import { MAX_SUBMISSION_MS } from '../sessions/cluster.ts'
import type { DefaultedRequest } from './defaults.ts'

export interface Existing {
  /** The same request under the same name, to attach to. */
  existing?: Batch
  /** The same request, whose plugin died before it had submitted it. Nothing of it ran, so it may be replaced. */
  abandoned?: Batch
}

type FlagValue = number | string | string[]

export interface PaceDifference {
  field: Exclude<keyof Pace, 'maxParallelShare'>
  wanted: FlagValue
  current?: FlagValue
}

/** Finds the batch that has the request's name, so that a command is safe to repeat. Refuses a duplicate of a running one. */
export async function findExisting(
  session: Session,
  request: DefaultedRequest,
  waitMs = MAX_SUBMISSION_MS,
): Promise<Existing> {
  const { store } = session
  if (!request.named) {
    await refuseDuplicate(session, request)
    return {}
  }
  const found = await store.getBatch(request.batchNamespace, request.name).catch(leaveToRightsCheck)
  if (!found) return {}
  const batch = wellFormed(found)
  const incomplete = await isIncomplete(session, batch)
  if (!(await isSameRequest(session, batch, request, incomplete))) {
    throw new InputError(
      `batch ${request.name} exists, and is another request`,
      `Choose another --name, or remove that batch first.`,
    )
  }
  if (!sameJson(fixedOrder(batch.spec), fixedOrder(request.spec))) {
    throw new InputError(
      `batch ${request.name} exists, with other --waves, --ramp or keys of --max-per`,
      'Give the same ones to attach to it, or choose another --name.',
    )
  }
  if (!sameJson(batch.spec.gates, request.spec.gates)) {
    throw new InputError(
      `batch ${request.name} exists, with other gates`,
      'Give the same ones to attach to it, or choose another --name.',
    )
  }
  if (!incomplete) return { existing: batch }
  if (!session.isBeingSubmitted(batch) || waitMs <= 0) return { abandoned: batch }
  await pause(500)
  return findExisting(session, request, waitMs - 500)
}

/** The pace that a request asks for, where the batch that already runs it has another and will keep it. */
export function ignoredPace(
  { userRequest: { spec: asked } }: DefaultedRequest,
  { spec, status }: Batch,
): PaceDifference[] {
  if (status.phase === 'Succeeded' || spec.cancelled) return []
  const current = spellPace(spec)
  return Object.entries(spellPace(asked)).flatMap(([name, wanted]) => {
    const field = name as PaceDifference['field']
    return wanted === undefined || sameJson(wanted, current[field]) ? [] : [{ field, wanted, current: current[field] }]
  })
}

/** Each field as its flag takes it. */
function spellPace(pace: Pace): Record<PaceDifference['field'], FlagValue | undefined> {
  const { maxParallel, maxParallelShare, maxPer, betweenWaves, windows, qps, maxFailures } = pace
  const caps = maxPer && Object.entries(maxPer).map(([key, cap]) => `${key}=${cap}`)
  return {
    maxParallel: maxParallelShare ? `${maxParallelShare}%` : maxParallel,
    maxPer: caps?.sort().join(),
    betweenWaves,
    windows: windows?.length ? windows : undefined,
    qps,
    maxFailures,
  }
}

/** What the plan fixes of the order. */
function fixedOrder({ waves, ramp, maxPer = {} }: BatchSpec): unknown {
  return [waves?.key ?? '', waves?.order ?? [], ramp ?? [], Object.keys(maxPer).sort()]
}

/** The permission check before planning will refuse this user too, and will list everything that they lack. */
const leaveToRightsCheck = ignoring(isForbidden)

async function refuseDuplicate(session: Session, request: DefaultedRequest): Promise<void> {
  const others = await session.store.listBatches(request.batchNamespace).catch(leaveToRightsCheck)
  for (const batch of (others ?? []).filter(isWellFormed)) {
    if (isOver(batch) || !(await isSameRequest(session, batch, request, false))) continue
    if (await session.findClusterMismatch(batch)) continue
    const { name } = batch.metadata
    throw new InputError(
      `the same request is already under way, as batch ${name}`,
      `Attach to it with --name ${name}, or cancel it first. To run it a second time, give another --name.`,
    )
  }
}

async function isIncomplete({ store }: Session, { metadata, spec, status }: Batch): Promise<boolean> {
  if (!spec.plan || status.work?.plan || spec.cancelled) return false
  return Boolean(status.work?.error) || !(await store.getRecord(metadata, 'plan'))
}

/** The pace is not compared, since `set` can change it. */
async function isSameRequest(
  { store }: Session,
  batch: Batch,
  request: DefaultedRequest,
  mayLackInput: boolean,
): Promise<boolean> {
  const sameAccount =
    request.ownAccount || (!hasOwnAccount(batch) && batch.spec.serviceAccountName === request.spec.serviceAccountName)
  if (
    !sameAccount ||
    !sameJson(batch.spec.waiting, request.spec.waiting) ||
    batch.spec.fieldManager !== request.spec.fieldManager ||
    !sameJson(batch.spec.action, request.spec.action) ||
    !sameJson(batch.spec.targets, request.spec.targets)
  )
    return false
  try {
    return sameJson(
      withoutCredentials(withoutList(userInput(await store.getInput(batch)))),
      withoutCredentials(request.input),
    )
  } catch (error) {
    if (error instanceof RecordError) return mayLackInput
    throw error
  }
}
