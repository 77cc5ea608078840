import { distance } from 'fastest-levenshtein'
import type { ApiResource, Discovery } from './discovery.ts'
import { ApiError } from './errors.ts'
import { formatApiVersion, parseApiVersion, resourceName } from './paths.ts'

export class UnknownResourceError extends Error {
  override readonly name = 'UnknownResourceError'
}

/** One meaning of a resource argument. An undefined group or version matches any. */
interface ResourceQuery {
  resource: string
  group?: string
  version?: string
}

type FailedGroups = Discovery['failed']

const MAX_NAME_LENGTH = 400

/** Resolves one name as `kubectl get` does. Only a category gives more than one resource. */
export function resolveResources(discovery: Discovery, name: string): ApiResource[] {
  const category = discovery.resources.filter((entry) => entry.preferred && entry.categories.includes(name))
  if (category.length > 0) return category
  const queries = parseResourceArg(name)
  for (const query of queries) {
    const exact = find(discovery, query)
    if (exact) return [exact]
  }
  // A group that is down must not be taken for the start of another group's name.
  const failed = discovery.failed.filter(({ groupVersion }) => queries.some((one) => mayBeIn(one, groupVersion)))
  const abbreviated = failed.length === 0 && findByGroupPrefix(discovery, queries.at(-1) as ResourceQuery)
  if (abbreviated) return [abbreviated]
  const hint = suggestion(name, discovery.resources.flatMap(spellings)) ?? 'See "kubectl api-resources".'
  throw unknown(`resource type "${name}"`, hint, failed)
}

export function resourcesInGroup(discovery: Discovery, group: string): ApiResource[] {
  const resources = discovery.resources.filter((entry) => entry.preferred && entry.group === group)
  // A version that is down may hold resources that the others lack.
  const failed = discovery.failed.filter(({ groupVersion }) => parseApiVersion(groupVersion).group === group)
  if (resources.length > 0 && failed.length === 0) return resources
  const groups = discovery.resources.map((entry) => entry.group).filter((other) => other && other !== group)
  throw unknown(`API group "${group}"`, suggestion(group, groups) ?? 'See "kubectl api-versions".', failed)
}

export function resolveKind(discovery: Discovery, apiVersion: string, kind: string): ApiResource {
  const sameKind = discovery.resources.filter((entry) => entry.kind === kind)
  const found = sameKind.find((entry) => formatApiVersion(entry) === apiVersion)
  if (found) return found
  const kinds = discovery.resources.map((entry) => entry.kind)
  const hint =
    sameKind.length > 0
      ? `It is served in ${sameKind.map(formatApiVersion).join(', ')}.`
      : (suggestion(kind, kinds) ?? 'Install its CRD first.')
  const failed = discovery.failed.filter(({ groupVersion }) => groupVersion === apiVersion)
  throw unknown(`kind "${kind}" in ${apiVersion}`, hint, failed)
}

/** `a.b.c` is the resource a in version b of the group c, or else in the group b.c. */
function parseResourceArg(name: string): ResourceQuery[] {
  const [resource = '', ...rest] = name.toLowerCase().split('.')
  const withoutVersion = { resource, group: rest.join('.') || undefined }
  if (rest.length < 2) return [withoutVersion]
  return [{ resource, version: rest[0], group: rest.slice(1).join('.') || undefined }, withoutVersion]
}

function find({ resources }: Discovery, { resource, group, version }: ResourceQuery): ApiResource | undefined {
  const candidates = resources.filter(
    (entry) =>
      (!group || entry.group === group) && (version === undefined ? entry.preferred : entry.version === version),
  )
  return findByName(resource, candidates)
}

function findByGroupPrefix({ resources }: Discovery, { resource, group = '' }: ResourceQuery): ApiResource | undefined {
  const candidates = resources.filter((entry) => entry.preferred && entry.group.startsWith(group))
  return findByName(resource, candidates)
}

function findByName(name: string, candidates: ApiResource[]): ApiResource | undefined {
  return (
    candidates.find((entry) => entry.plural === name || entry.singular === name) ??
    candidates.find((entry) => entry.shortNames.includes(name)) ??
    candidates.find((entry) => entry.kind.toLowerCase() === name)
  )
}

function mayBeIn(query: ResourceQuery, groupVersion: string): boolean {
  const { group, version } = parseApiVersion(groupVersion)
  return group.startsWith(query.group ?? '') && (query.version ?? version) === version
}

function spellings(entry: ApiResource): string[] {
  const { plural, singular, shortNames, categories, version, group } = entry
  return [plural, singular, ...shortNames, ...categories, resourceName(entry), `${plural}.${version}.${group}`]
}

function suggestion(typed: string, known: string[]): string | undefined {
  if (typed.length > MAX_NAME_LENGTH) return undefined
  let best: string | undefined
  let minEdits = Math.max(2, typed.length / 3 + 1)
  for (const candidate of new Set(known)) {
    const edits = distance(typed.toLowerCase(), candidate.toLowerCase())
    if (edits < minEdits) [best, minEdits] = [candidate, edits]
  }
  return best && `Did you mean "${best}"?`
}

function unknown(what: string, hint: string, failed: FailedGroups): Error {
  if (failed.length === 0) return new UnknownResourceError(`the server has no ${what}. ${hint}`)
  const causes = failed.map(({ groupVersion, message }) => `${groupVersion} is unavailable (${message})`).join(', ')
  const message = `cannot look up the ${what}: ${causes}. Check "kubectl get apiservices". ${hint}`
  return new ApiError({ code: 503, reason: 'ServiceUnavailable', message })
}
