import pMap from 'p-map'
import { isType, NAMESPACES } from '../api/resources.ts'
import type { BatchSpec, Targets } from '../api/spec.ts'
import { filtersNamespaces } from '../api/traits.ts'
import type { Kube } from '../kube/client.ts'
import { ApiError, isForbidden, isGone } from '../kube/errors.ts'
import { listChunks } from '../kube/list.ts'
import type { KubeObject, ObjectMeta } from '../kube/objects.ts'
import { type Resource, resourceName, resourcePath } from '../kube/paths.ts'
import { labelMatcher, wholeNameRegex } from '../match/selector.ts'
import type { PlanHeader } from '../records/plan.ts'
import { firstFew } from '../text/count.ts'
import { InputError } from '../text/input-error.ts'
import { PlanError } from './errors.ts'

/** Whether the selector, the regex and the exclusions let a namespace through. */
export function namespaceFilter(targets: Targets): (namespace: Pick<ObjectMeta, 'name' | 'labels'>) => boolean {
  const { namespaceSelector, namespaceRegex, excludeNamespaces } = targets
  const labelsMatch = namespaceSelector === undefined ? undefined : labelMatcher(namespaceSelector)
  const nameMatches = namespaceRegex === undefined ? undefined : wholeNameRegex(namespaceRegex)
  return ({ name, labels }) =>
    !excludeNamespaces?.includes(name) && nameMatches?.(name) !== false && labelsMatch?.(labels) !== false
}

/** "delete pvc,pv --all --namespace-selector env=dev" must not take every volume of the cluster. */
export function checkNarrowable(type: Resource, { action, targets }: BatchSpec): void {
  if (type.namespaced || isType(type, NAMESPACES) || action.migrate || action.rewrite) return
  const flag = targets.namespaceSelector ? '--namespace-selector' : targets.namespaceRegex && '--namespace-regex'
  if (!flag) return
  throw new InputError(
    `${resourceName(type)} are in no namespace, so ${flag} cannot narrow them`,
    'Give that type a batch of its own, with -l or --where.',
  )
}

/** A warning for the flags that `checkNarrowable` lets through, as kubectl does. `targets` are as the user gave them. */
export function ignoredNamespaceFlags(targets: Targets, { resources, sources, written }: PlanHeader): string[] {
  if (!targets.resources && !targets.group) return []
  const selected = sources.length ? sources : written
  const clusterScoped = resources.filter((type, index) => !type.namespaced && selected.includes(index))
  // All but -n do choose among Namespace objects.
  const others = clusterScoped.filter((type) => !isType(type, NAMESPACES))
  const ignoring = {
    '-n': targets.namespaces && clusterScoped,
    '--namespace-selector': targets.namespaceSelector && others,
    '--namespace-regex': targets.namespaceRegex && others,
    '--exclude-namespace': targets.excludeNamespaces && others,
  }
  return Object.entries(ignoring).flatMap(([flag, types]) => {
    if (!Array.isArray(types) || !types.length) return []
    const names = firstFew(types.map(resourceName), 8)
    return `${flag} narrows nothing for ${names}, which are cluster-scoped. Choose among them with -l, or --field-selector metadata.name=NAME.`
  })
}

/** The namespaces to list in. Undefined stands for all of them, less the excluded ones. */
export async function selectedNamespaces(kube: Kube, spec: BatchSpec, home: string): Promise<string[] | undefined> {
  const { targets, action } = spec
  const named = targets.allNamespaces ? [] : [...new Set(targets.namespaces)].sort()
  const passes = namespaceFilter(targets)
  // A misspelt exclusion would put the very namespace that it was meant to protect in the plan.
  await readNamespaces(kube, targets.excludeNamespaces ?? [], false)
  if (named.length)
    return (await readNamespaces(kube, named, Boolean(targets.namespaceSelector)))
      .filter(passes)
      .map(({ name }) => name)
  if (targets.namespaceSelector || targets.namespaceRegex) {
    const names: string[] = []
    try {
      for await (const { items } of listChunks<KubeObject>(kube, {
        paths: [resourcePath(NAMESPACES)],
        metadataOnly: true,
      }))
        names.push(...items.filter(({ metadata }) => passes(metadata)).map(({ metadata }) => metadata.name))
    } catch (error) {
      cannotList(error)
    }
    return names
  }
  return targets.allNamespaces || action.migrate || filtersNamespaces(targets) ? undefined : [home]
}

/** Refuses a namespace that does not exist. A user who may not read namespaces can still name them. */
export function readNamespaces(
  kube: Kube,
  names: string[],
  needsLabels: boolean,
): Promise<Pick<ObjectMeta, 'name' | 'labels' | 'deletionTimestamp'>[]> {
  async function read(name: string): Promise<Pick<ObjectMeta, 'name' | 'labels' | 'deletionTimestamp'>> {
    try {
      const { metadata } = await kube.request<KubeObject>({
        path: resourcePath(NAMESPACES, { name }),
        metadataOnly: true,
      })
      // Without the annotations, which may be 256 KiB each.
      return { name, labels: metadata.labels, deletionTimestamp: metadata.deletionTimestamp }
    } catch (error) {
      if (isGone(error)) throw new InputError(`the namespace "${name}" does not exist`, 'See "kubectl get namespaces".')
      if (isForbidden(error) && !needsLabels) return { name }
      throw error
    }
  }
  return pMap(names, read, { concurrency: 8 })
}

function cannotList(error: unknown): never {
  if (!(error instanceof ApiError)) throw error
  throw new PlanError(`cannot list namespaces: ${error.message}`, 'Name the namespaces with -n.')
}
