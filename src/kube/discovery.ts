import type { V1APIGroup, V1APIResource } from '@kubernetes/client-node'
import pMap from 'p-map'
import type { Kube } from './client.ts'
import { ApiError } from './errors.ts'
import { formatApiVersion, parseApiVersion, type Resource, resourceName } from './paths.ts'
import { unexpectedResponse } from './status.ts'

export interface ApiResource extends Resource {
  singular: string
  shortNames: string[]
  categories: string[]
  verbs: string[]
  subresources: string[]
  /** The version that kubectl would use. Each resource has exactly one. */
  preferred: boolean
}

export interface Discovery {
  /** Every served version, in the server's order of priority. */
  resources: ApiResource[]
  failed: { groupVersion: string; message: string }[]
}

type Names = Partial<Pick<V1APIResource, 'shortNames' | 'categories' | 'verbs'>>

interface AggregatedResource extends Names {
  resource: string
  singularResource?: string
  scope: string
  responseKind?: { kind?: string }
  subresources?: { subresource: string }[]
}

interface AggregatedGroup {
  metadata?: { name?: string }
  versions?: { version: string; freshness?: string; resources?: AggregatedResource[] }[]
}

interface RootDocument {
  kind?: string
  items?: AggregatedGroup[]
  versions?: string[]
  groups?: V1APIGroup[]
}

const ACCEPT = [
  'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList',
  'application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList',
  'application/json',
].join(',')
const TIMEOUT_MS = 30_000
const GROUP_TIMEOUT_MS = 10_000
const TERMINATING_CRD_VERBS = 'delete,deletecollection,get,list,watch'

export async function discover(kube: Pick<Kube, 'request'>): Promise<Discovery> {
  const { resources, failed } = mergeResults(
    await Promise.all([discoverRoot(kube, '/api'), discoverRoot(kube, '/apis')]),
  )
  const seen = new Set<string>()
  for (const resource of resources) {
    resource.preferred = !seen.has(resourceName(resource))
    seen.add(resourceName(resource))
  }
  return { resources, failed }
}

async function discoverRoot(kube: Pick<Kube, 'request'>, path: string): Promise<Discovery> {
  const root = await kube.request<RootDocument | null>({ path, accept: ACCEPT, timeoutMs: TIMEOUT_MS })
  if (root?.kind === 'APIGroupDiscoveryList') return mergeResults((root.items ?? []).flatMap(fromAggregated))
  if (!root?.versions && !root?.groups) throw unexpectedResponse(path, 'a list of APIs')
  const listed = (root.groups ?? []).flatMap(({ preferredVersion, versions }) =>
    [preferredVersion ?? [], versions].flat().map(({ groupVersion }) => groupVersion),
  )
  const groupVersions = new Set(root.versions ?? listed)
  return mergeResults(
    await pMap(groupVersions, (groupVersion) => discoverGroupVersion(kube, path, groupVersion), { concurrency: 16 }),
  )
}

function fromAggregated({ metadata, versions }: AggregatedGroup): Discovery[] {
  const group = metadata?.name ?? ''
  return (versions ?? []).map(({ version, freshness, resources }) => {
    if (freshness === 'Stale') return failure(formatApiVersion({ group, version }), 'its API server does not answer')
    const served = (resources ?? []).flatMap((entry) => {
      const kind = entry.responseKind?.kind
      if (!kind) return []
      const resource = { group, version, plural: entry.resource, kind, namespaced: entry.scope === 'Namespaced' }
      const subresources = (entry.subresources ?? []).map(({ subresource }) => subresource)
      return toApiResource(resource, entry.singularResource, entry, subresources)
    })
    return { resources: served, failed: [] }
  })
}

async function discoverGroupVersion(
  kube: Pick<Kube, 'request'>,
  root: string,
  groupVersion: string,
): Promise<Discovery> {
  try {
    const request = { path: `${root}/${groupVersion}`, timeoutMs: GROUP_TIMEOUT_MS, retries: 1 }
    const entries = (await kube.request<{ resources?: V1APIResource[] }>(request)).resources ?? []
    const resources = entries
      .filter(({ name }) => !name.includes('/'))
      .map((entry) => {
        const { name: plural, kind, namespaced } = entry
        const subresources = entries.flatMap(({ name }) =>
          name.startsWith(`${plural}/`) ? name.slice(plural.length + 1) : [],
        )
        const resource = { ...parseApiVersion(groupVersion), plural, kind, namespaced }
        return toApiResource(resource, entry.singularName, entry, subresources)
      })
    return { resources, failed: [] }
  } catch (error) {
    if (error instanceof ApiError) return failure(groupVersion, error.message)
    throw error
  }
}

function toApiResource(
  resource: Resource,
  singular: string | undefined,
  names: Names,
  subresources: string[],
): ApiResource {
  return {
    ...resource,
    singular: singular || resource.kind.toLowerCase(),
    shortNames: names.shortNames ?? [],
    categories: names.categories ?? [],
    verbs: servedVerbs(resource, names.verbs ?? []),
    subresources,
    preferred: false,
  }
}

/** Discovery omits every write but delete while a CRD is Terminating, yet the server refuses only create. */
function servedVerbs({ group }: Resource, verbs: string[]): string[] {
  const isTerminatingCrd = group.includes('.') && verbs.toSorted().join() === TERMINATING_CRD_VERBS
  return isTerminatingCrd ? [...verbs, 'patch', 'update'] : verbs
}

function failure(groupVersion: string, message: string): Discovery {
  return { resources: [], failed: [{ groupVersion, message }] }
}

function mergeResults(parts: Discovery[]): Discovery {
  return { resources: parts.flatMap((part) => part.resources), failed: parts.flatMap((part) => part.failed) }
}
