import pMap from 'p-map'
import { readNamespaces } from '../../api/namespaces.ts'
import { isType, NAMESPACES } from '../../api/resources.ts'
import type { Planner, Reach, Scope } from '../planner.ts'
import { checkPlaceholders } from '../planner.ts'
import type { CreateOptions } from './index.ts'
import { loadManifests } from './manifests.ts'
import { ownerFinder } from './owners.ts'
import type { Template } from './templates.ts'
import { Creations, resolveTemplates, templateWarnings } from './templates.ts'

export async function planCreation(scope: Scope, options: CreateOptions): Promise<Planner> {
  const { kube, discovery, selected, defaultNamespace } = scope
  const parsed = resolveTemplates(discovery, scope.manifests ?? (await loadManifests(options, scope.input)))
  checkPlaceholders(
    parsed.flatMap(({ placeholders }) => placeholders),
    selected,
  )
  const findOwners = ownerFinder(scope)
  const templates = await pMap(
    parsed,
    async (template) => ({ ...template, owners: await findOwners(template.metadata, destination(template, scope)) }),
    { concurrency: 8 },
  )
  const creations = new Creations(templates, defaultNamespace)

  return {
    reach: estimateReach(templates, scope),
    reads: templates.flatMap(({ owners }) => owners).flatMap(({ type, name }) => (type ? { type, name } : [])),
    targetsFor: (source, metadata) => creations.targetsFor(source, metadata),
    unselectedTargets: () => creations.targetsFor(),
    async summarize({ namespaces }) {
      if (!selected.length)
        await readNamespaces(
          kube,
          namespaces.filter((name) => !creations.madeNamespaces.has(name)),
          false,
        )
      return { warnings: templateWarnings({ templates, selected }, namespaces) }
    },
  }
}

/** The namespace of all of a template's objects: "" for none, and undefined when it varies. */
function destination(
  { type, metadata }: Template,
  { selected, namespaces, defaultNamespace }: Scope,
): string | undefined {
  if (!type.namespaced) return ''
  const written = String(metadata.namespace ?? '')
  if (written) return /^[a-z0-9-]+$/.test(written) ? written : undefined
  if (selected.some((source) => isType(source, NAMESPACES))) return undefined
  if (!selected.some((source) => source.namespaced)) return defaultNamespace
  return namespaces?.length === 1 ? namespaces[0] : undefined
}

/** Every namespace that the objects may go to. Only the plan knows exactly. */
function estimateReach(templates: Template[], { selected, namespaces }: Scope): Reach {
  const namespaced = templates.filter(({ type }) => type.namespaced)
  const named = namespaced.flatMap(({ metadata }) => (metadata.namespace ? [String(metadata.namespace)] : []))
  const followsSource = named.length < namespaced.length
  const anywhere =
    !namespaces ||
    named.some((name) => name.includes('{{')) ||
    (followsSource && selected.some((type) => isType(type, NAMESPACES)))
  return {
    written: [...new Set(templates.map(({ type }) => type))],
    sources: selected,
    namespaces: anywhere
      ? undefined
      : [...new Set([...named, ...(followsSource || selected.length ? namespaces : [])])],
  }
}
