import { qualifiedName } from '../../api/causes.ts'
import type { Resource } from '../../kube/paths.ts'
import { InputError } from '../../text/input-error.ts'
import { placeholderValues } from '../../text/template.ts'
import type { Planner, Scope } from '../planner.ts'
import { checkPlaceholders } from '../planner.ts'

/** The type of the one target of a batch that selects nothing. */
const SINGLE_RUN: Resource = { group: '', version: 'v1', plural: 'run', kind: 'Run', namespaced: false }
const MAX_PAGE_VALUES = 100_000

/** Each target carries what the placeholders in the command and the environment stand for. */
export function planRun({ spec, selected }: Scope, placeholders: string[]): Planner {
  checkPlaceholders(placeholders, selected)
  const [unfilled] = placeholders
  return {
    targetsFor(identity, metadata) {
      if (!unfilled) return [identity]
      const values = placeholderValues(metadata, placeholders)
      if (JSON.stringify(values).length > MAX_PAGE_VALUES / (spec.pageSize ?? 1)) {
        throw new InputError(
          `the placeholders for ${qualifiedName(metadata)} are too large: a page's values must fit in 100 kB`,
        )
      }
      return [{ ...identity, values }]
    },
    unselectedTargets() {
      if (unfilled) throw new InputError(`{{${unfilled}}} has no value`, 'Add --each RESOURCES.')
      return [{ resource: SINGLE_RUN, namespace: '', name: 'run', uid: '', resourceVersion: '' }]
    },
  }
}
