import pMap from 'p-map'
import { loadManifests } from '../actions/manifests.ts'
import { isType, NAMESPACES } from '../api/resources.ts'
import type { BatchSpec } from '../api/spec.ts'
import type { Kube } from '../kube/client.ts'
import { type ApiResource, type Discovery, discover } from '../kube/discovery.ts'
import type { Resource } from '../kube/paths.ts'
import type { Input, Store } from '../records/store.ts'
import type { Manifest } from '../text/manifests.ts'
import { placeholdersOf } from '../text/template.ts'
import { type Template, templatesOf } from './creation.ts'
import { selectedNamespaces } from './namespaces.ts'
import { OwnerFinder } from './owners.ts'
import { checkPlaceholders } from './placeholders.ts'
import { checkRequest, selectsObjects } from './request.ts'
import { type Original, readOriginal } from './reversal.ts'
import { readCrd } from './storage.ts'
import { checkPatchType, selectedTypes } from './types.ts'

export interface PlanRequest {
  spec: BatchSpec
  input: Input
  /** The namespace that is meant where none is named. */
  home: string
  /** Where the batch lives, and so where a batch to undo does. */
  batchNamespace: string
  /** The input's manifests, where the caller still knows their files and lines. */
  manifests?: Manifest[]
}

/** What a request comes to on this cluster, before any object is listed. */
export interface Scope extends PlanRequest {
  discovery: Discovery
  selected: ApiResource[]
  /** Undefined for all. */
  namespaces: string[] | undefined
  /** The types that the action writes. */
  written: Resource[]
  templates: Template[]
  /** Those of run's command and environment. */
  placeholders: string[]
  original?: Original
}

export async function resolveScope(kube: Kube, store: Store, request: PlanRequest): Promise<Scope> {
  const { spec, input } = request
  const { create, run, undo, migrate } = spec.action
  await checkRequest(spec, input)
  const discovery = await discover(kube)
  const selected = selectedTypes(discovery, spec)
  await checkPatchType(kube, selected, spec)
  // Before any waiting for another CRD to settle.
  if (migrate?.to) for (const type of selected) await readCrd(kube, type, migrate)

  const templates = create ? templatesOf(discovery, request.manifests ?? (await loadManifests(create, input))) : []
  const placeholders = run ? placeholdersOf([run.command ?? [], run.args ?? [], Object.values(run.env ?? {})]) : []
  checkPlaceholders([...placeholders, ...templates.flatMap((template) => template.placeholders)], selected)
  const original = undo && (await readOriginal(store, request.batchNamespace, undo))
  const home = spec.targets.namespaces?.[0] ?? request.home
  const scope = {
    ...request,
    home,
    discovery,
    selected,
    namespaces: selectsObjects(spec)
      ? await selectedNamespaces(kube, spec, home)
      : original
        ? original.header.namespaces
        : [home],
    written: original?.header.resources ?? (create ? [...new Set(templates.map(({ type }) => type))] : selected),
    templates,
    placeholders,
    original,
  }
  return { ...scope, templates: await withOwners(kube, scope) }
}

function withOwners(kube: Kube, scope: Scope): Promise<Template[]> {
  const finder = new OwnerFinder(kube, scope.discovery, scope.namespaces ?? [scope.home])
  return pMap(
    scope.templates,
    async (template) => ({ ...template, owners: await finder.find(template.metadata, destination(template, scope)) }),
    { concurrency: 8 },
  )
}

/** The namespace of all of a template's objects: "" for none, and undefined when it varies. */
function destination({ type, metadata }: Template, { selected, namespaces, home }: Scope): string | undefined {
  if (!type.namespaced) return ''
  const written = String(metadata.namespace ?? '')
  if (written) return /^[a-z0-9-]+$/.test(written) ? written : undefined
  if (selected.some((source) => isType(source, NAMESPACES))) return undefined
  if (!selected.some((source) => source.namespaced)) return home
  return namespaces?.length === 1 ? namespaces[0] : undefined
}
