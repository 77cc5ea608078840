import pMap from 'p-map'
import type { ActionPlan, Planner, PlanProgress } from '../actions/planner.ts'
import { storesSecrets } from '../actions/policy.ts'
import { findAction } from '../actions/registry.ts'
import type { BatchRef } from '../api/batch.ts'
import { toPageSet } from '../api/page-set.ts'
import { isType } from '../api/resources.ts'
import { selectsObjects } from '../api/spec.ts'
import type { PlanSummary } from '../api/status.ts'
import type { ApiResource, Discovery } from '../kube/discovery.ts'
import type { ObjectMeta } from '../kube/objects.ts'
import type { Resource } from '../kube/paths.ts'
import { computeDigest, newSalt, pack } from '../records/codec.ts'
import { digestInput, SALT_KEY, UID_KEY } from '../records/input.ts'
import type { PlanHeader, Target } from '../records/plan.ts'
import { putPlanRecord } from '../records/plan.ts'
import type { Spool } from '../records/spool.ts'
import type { Input, Store } from '../records/store.ts'
import { plural } from '../text/count.ts'
import { InputError } from '../text/input-error.ts'
import type { KeyValues } from '../text/keys.ts'
import { PlanBuilder } from './builder.ts'
import { keyReader, needsWholeObject } from './keys.ts'
import { listSelected } from './listing.ts'
import { choosePageSize, cutPages } from './pages.ts'
import type { ResolvedRequest } from './request.ts'
import { sortByStage } from './stages.ts'

export interface Plan extends Omit<ActionPlan, 'storage'> {
  summary: PlanSummary
  header: PlanHeader
  packedHeader: Buffer
  parts: Spool
  /** The input to store: the request's, with the salt of its digest. */
  input: Input
  pageSize: number
  byResource: Map<string, number>
  byNamespace: Map<string, number>
}

const MAX_LISTED_NAMESPACES = 5000

/** Lists the targets and cuts them into pages. The plugin and the planning Job both call this. */
export async function makePlan(request: ResolvedRequest, progress: PlanProgress = {}): Promise<Plan> {
  const { kube, spec, namespaces, planner, keys } = request
  const builder = new PlanBuilder(spec, request.reach.secretValues)
  const readKeys = await keyReader(keys, request)
  const add = (targets: Target[]): void => {
    for (const target of targets) builder.add(target)
    progress.signal?.throwIfAborted()
    progress.onProgress?.(builder.total)
  }

  for (const selected of request.selected) {
    const { write = selected.version, list = [] } = (await planner.chooseVersions?.(selected, progress)) ?? {}
    const type = { ...selected, version: write }
    const versions = servedVersions(request.discovery, selected, list)
    const wholeObjects = needsWholeObject(keys, type)
    for await (const objects of listSelected({ ...progress, kube, spec, type, versions, namespaces, wholeObjects })) {
      add(objects.flatMap((object) => toTargets(planner, type, object.metadata, readKeys(type, object))))
    }
  }
  if (!selectsObjects(spec)) for await (const target of planner.unselectedTargets?.() ?? []) add([target])

  const sorted = sortByStage(builder, spec, request.reach.secretValues)
  const found = { namespaces: [...sorted.byNamespace.keys()], indexOf: (type: Resource) => sorted.indexOf(type) }
  return seal(request, sorted, (await planner.summarize?.(found)) ?? {})
}

function toTargets(planner: Planner, resource: Resource, metadata: ObjectMeta, values: KeyValues): Target[] {
  const { namespace = '', name, uid, resourceVersion } = metadata
  const identity = { resource, namespace, name, uid, resourceVersion }
  return planner.targetsFor?.(identity, metadata, values) ?? [identity]
}

/** The preferred API versions that the server serves or, if it serves none of them, all that it does. */
function servedVersions(discovery: Discovery, type: ApiResource, preferred: string[]): string[] {
  const served = discovery.resources.filter((other) => isType(other, type)).map(({ version }) => version)
  const usable = preferred.filter((version) => served.includes(version))
  return usable.length ? usable : [...new Set([type.version, ...served])]
}

function seal(
  { spec, input: given, reach }: ResolvedRequest,
  builder: PlanBuilder,
  { storage = [], ...described }: ActionPlan,
): Plan {
  const { total, resources, byResource, byNamespace, parts } = builder
  if (total < (spec.minTargets ?? 0)) {
    throw new InputError(`the selection has ${plural(total, 'target')}, fewer than --min-targets ${spec.minTargets}`)
  }
  builder.closePart()
  const pageSize = choosePageSize(spec, total)
  const { runs, pages, canaryPages, barrierPages } = cutPages(
    builder.stretches,
    pageSize,
    spec.canary,
    builder.barriers,
  )
  const barriers = toPageSet(barrierPages) || undefined
  const { secretValues = false } = reach
  const secret = secretValues || storesSecrets(spec, resources)
  const namespaces = [...new Set([...byNamespace.keys(), ...builder.sourceNamespaces])]
  // An input with a UID has been stored already, and a planning Job cannot add to it.
  const input = UID_KEY in given ? given : { ...given, [SALT_KEY]: newSalt() }
  const header: PlanHeader = {
    resources,
    written: [...new Set([...builder.written, ...storage.map(({ resource }) => resource)])],
    sources: [...builder.sources],
    pages: runs,
    parts: builder.partList,
    // The targets of an undo carry the values to put back.
    secretParts: secretValues || (secret && findAction(spec).undoes !== undefined),
    secretIntents: secret,
    input: spec.inputSecret ? { digest: digestInput(input), salted: SALT_KEY in input } : undefined,
    storage,
    namespaces: namespaces.length <= MAX_LISTED_NAMESPACES ? namespaces : undefined,
  }
  const packedHeader = pack(header)
  return {
    summary: { digest: computeDigest(packedHeader), targets: total, pages, canaryPages, barriers },
    header,
    packedHeader,
    parts,
    input,
    pageSize,
    byResource,
    byNamespace,
    ...described,
  }
}

export async function uploadPlan(store: Store, batch: BatchRef, plan: Plan): Promise<void> {
  await pMap(plan.parts, (part) => putPlanRecord(store, batch, part, plan.header.secretParts), { concurrency: 4 })
  await putPlanRecord(store, batch, plan.packedHeader)
}
