import type { Live } from '../actions/action.ts'
import { staleEntries } from '../actions/managed-fields.ts'
import { narrowing } from '../actions/trim.ts'
import { qualifiedName } from '../api/causes.ts'
import { isType, SECRETS } from '../api/resources.ts'
import type { BatchSpec } from '../api/spec.ts'
import type { Migration, PlanSummary } from '../api/status.ts'
import { undoableAs } from '../api/traits.ts'
import type { Kube } from '../kube/client.ts'
import type { ApiResource } from '../kube/discovery.ts'
import { apiVersionOf, type Resource } from '../kube/paths.ts'
import { digestOf, newSalt, pack } from '../records/codec.ts'
import { digestInput, SALT_KEY, UID_KEY } from '../records/input.ts'
import type { Identity, PlanHeader, StoragePlan, Target } from '../records/plan.ts'
import type { Spool } from '../records/spool.ts'
import type { Input, Store } from '../records/store.ts'
import { plural } from '../text/count.ts'
import { parseDuration } from '../text/duration.ts'
import { InputError } from '../text/input-error.ts'
import { valuesOf } from '../text/template.ts'
import { PlanBuilder } from './builder.ts'
import { Creations } from './creation.ts'
import { listSelected } from './listing.ts'
import { readNamespaces } from './namespaces.ts'
import { choosePageSize, cutPages } from './pages.ts'
import { selectsObjects } from './request.ts'
import { reversals } from './reversal.ts'
import type { Scope } from './scope.ts'
import { type Storage, settledStorage, startFillingCaches } from './storage.ts'

export interface Plan {
  summary: PlanSummary
  header: PlanHeader
  packedHeader: Buffer
  parts: Spool
  /** The input to store: the request's, with the salt of its digest. */
  input: Input
  pageSize: number
  byResource: Map<string, number>
  byNamespace: Map<string, number>
  storage: Storage[]
  /** As they stand until the batch has finished. */
  migrations?: Migration[]
}

export interface Planning {
  signal?: AbortSignal
  /** How many targets have been found so far. */
  onProgress?(targets: number): void
  onNote?(message: string): void
}

const MOST_LISTED_NAMESPACES = 5000
/** The one target of a `run` that selects nothing. */
const SINGLE_RUN: Resource = { group: '', version: 'v1', plural: 'run', kind: 'Run', namespaced: false }

/** Lists the targets and cuts them into pages. The plugin and the planning Job both call this. */
export async function makePlan(kube: Kube, store: Store, scope: Scope, planning: Planning = {}): Promise<Plan> {
  const { spec, original } = scope
  const builder = new PlanBuilder(spec)
  const creations = new Creations(scope.templates, scope.home)
  const storage: (Storage & StoragePlan)[] = []
  const add = (targets: Target[]): void => {
    for (const target of targets) builder.add(target)
    planning.signal?.throwIfAborted()
    planning.onProgress?.(builder.total)
  }

  if (spec.action.migrate && parseDuration(spec.action.migrate.settle)) {
    await startFillingCaches(kube, scope.selected, scope.namespaces?.[0])
  }
  for (const selected of scope.selected) {
    const stored = spec.action.migrate && (await settledStorage(kube, selected, spec.action.migrate, planning))
    const type = { ...selected, version: stored?.writeVersion ?? selected.version }
    if (stored) storage.push({ ...stored, resource: builder.indexOf(type) })
    const listing = {
      ...planning,
      kube,
      spec,
      type,
      versions: versionsOf(scope, selected, stored),
      namespaces: scope.namespaces,
    }
    const relabels = Boolean(stored?.writeVersion) && !spec.action.migrate?.keepManagedFields
    for await (const objects of listSelected(listing)) {
      add(objects.flatMap((object) => targetsOf(scope, creations, type, object, relabels)))
    }
  }
  if (original) for await (const target of reversals(store, original)) add([target])
  else if (!selectsObjects(spec)) add(spec.action.run ? [singleRun(scope)] : creations.targetsFor())
  if (spec.action.create && !selectsObjects(spec)) {
    await readNamespaces(
      kube,
      [...builder.byNamespace.keys()].filter((name) => !creations.madeNamespaces.has(name)),
      false,
    )
  }
  return seal(scope, builder, storage)
}

function targetsOf(
  { spec, placeholders }: Scope,
  creations: Creations,
  resource: Resource,
  { metadata }: Live,
  relabels: boolean,
): Target[] {
  const { namespace = '', name, uid, resourceVersion } = metadata
  const identity: Identity = { resource, namespace, name, uid, resourceVersion }
  if (spec.action.create) return creations.targetsFor(identity, metadata)
  if (relabels) return [{ ...identity, ...staleEntries(metadata.managedFields, apiVersionOf(resource)) }]
  if (!placeholders.length) return [identity]
  const values = valuesOf(metadata, placeholders)
  if (JSON.stringify(values).length > 100_000 / (spec.pageSize ?? 1)) {
    throw new InputError(
      `the placeholders for ${qualifiedName(metadata)} are too large: a page's values must fit in 100 kB`,
    )
  }
  return [{ ...identity, values }]
}

function singleRun({ placeholders: [unfilled] }: Scope): Target {
  if (unfilled) throw new InputError(`{{${unfilled}}} has no value`, 'Add --each RESOURCES.')
  return { resource: SINGLE_RUN, namespace: '', name: 'run', uid: '', resourceVersion: '' }
}

/** Listing in the version that an object is stored in calls no webhook, and most are in an old one. */
function versionsOf({ discovery }: Scope, type: ApiResource, stored: Storage | undefined): string[] {
  const served = discovery.resources.filter((other) => isType(other, type)).map(({ version }) => version)
  const oldFirst = stored
    ? [...stored.storedVersions.filter((version) => version !== stored.storageVersion), stored.storageVersion]
    : []
  const likely = oldFirst.filter((version) => served.includes(version))
  return likely.length ? likely : [...new Set([type.version, ...served])]
}

/** Whether the earlier values may be secret. A patch can replace a password in any type of object. */
export function storesSecrets(spec: BatchSpec, types: Resource[]): boolean {
  const action = undoableAs(spec)
  return action === 'patch' || (action !== undefined && types.some((type) => isType(type, SECRETS)))
}

function seal({ spec, input: given }: Scope, builder: PlanBuilder, storage: (Storage & StoragePlan)[]): Plan {
  const { total, resources, byResource, byNamespace, parts } = builder
  if (total < (spec.minTargets ?? 0)) {
    throw new InputError(`the selection has ${plural(total, 'target')}, fewer than --min-targets ${spec.minTargets}`)
  }
  builder.closePart()
  const pageSize = choosePageSize(spec, total)
  const { runs, pages, canaryPages } = cutPages(builder.stretches, pageSize, spec.canary)
  const secret = storesSecrets(spec, resources)
  const namespaces = [...new Set([...byNamespace.keys(), ...builder.sourceNamespaces])]
  // An input with a UID has been stored already, and a planning Job cannot add to it.
  const input = UID_KEY in given ? given : { ...given, [SALT_KEY]: newSalt() }
  const header: PlanHeader = {
    resources,
    written: [...new Set([...builder.written, ...storage.map(({ resource }) => resource)])],
    sources: [...builder.sources],
    pages: runs,
    parts: builder.partList,
    secretParts: secret && Boolean(spec.action.undo),
    secretIntents: secret,
    input: spec.inputSecret ? { digest: digestInput(input), salted: SALT_KEY in input } : undefined,
    storage: storage.map(({ crd, uid, generation, storageVersion, resource }) => ({
      crd,
      uid,
      generation,
      storageVersion,
      resource,
    })),
    namespaces: namespaces.length <= MOST_LISTED_NAMESPACES ? namespaces : undefined,
  }
  const packedHeader = pack(header)
  const reason = narrowing(spec.targets) ?? 'not every object has been migrated'
  return {
    summary: { digest: digestOf(packedHeader), targets: total, pages, canaryPages },
    header,
    packedHeader,
    parts,
    input,
    pageSize,
    byResource,
    byNamespace,
    storage,
    migrations:
      spec.action.migrate &&
      storage.map(({ crd, storageVersion }) => ({ crd, storageVersion, trimmed: false, reason })),
  }
}
