import { findAction } from '../actions/registry.ts'
import { MAX_RUN_PAGE_SIZE } from '../api/limits.ts'
import { filtersNamespaces, filtersObjects, selectsObjects } from '../api/selection.ts'
import type { BatchSpec } from '../api/spec.ts'
import { checkFieldSelector, labelMatcher, wholeNameRegex } from '../match/selector.ts'
import type { Input } from '../records/store.ts'
import { compileFilter } from '../target/filter.ts'
import { InputError } from '../text/input-error.ts'

/** Refuses a request for any fault that shows without asking the cluster. */
export async function checkRequest(spec: BatchSpec, input: Input): Promise<void> {
  const { targets } = spec
  const { name, selection, executor } = findAction(spec)
  checkSelection(spec)
  if (selection === 'filtered types' && !targets.all && !filtersObjects(targets)) {
    throw new InputError(`${name} needs --all or a filter on objects`, 'Add --all, -l, --field-selector or --where.')
  }
  if (executor.kind === 'container' && (spec.pageSize ?? 1) > MAX_RUN_PAGE_SIZE) {
    throw new InputError(`--page-size can be at most ${MAX_RUN_PAGE_SIZE} for ${name}`)
  }
  if ((spec.minTargets ?? 0) > (spec.maxTargets ?? Number.POSITIVE_INFINITY)) {
    throw new InputError('--min-targets is more than --max-targets')
  }
  if (targets.fieldSelector !== undefined) checkFieldSelector(targets.fieldSelector)
  if (targets.namespaceSelector !== undefined) labelMatcher(targets.namespaceSelector)
  if (targets.namespaceRegex !== undefined) wholeNameRegex(targets.namespaceRegex)
  await compileFilter(targets)
  if (executor.kind === 'worker') await executor.start({ batchUid: '', input })
}

function checkSelection(spec: BatchSpec): void {
  const { targets } = spec
  const { name, selection } = findAction(spec)
  if (targets.resources?.length && targets.group) throw new InputError('give resource types or --group, not both')
  if (selection === 'batch') {
    if (selectsObjects(spec) || filtersObjects(targets) || filtersNamespaces(targets)) {
      throw new InputError(`${name} takes no selection: its targets are what the other batch changed`)
    }
    return
  }
  if (selectsObjects(spec)) return
  if (selection !== 'each') {
    throw new InputError(`${name} needs resource types`, 'Name them as for kubectl get, such as deploy,sts.')
  }
  const { namespaces = [], ...others } = targets
  if (namespaces.length > 1 || Object.values(others).some(Boolean)) {
    throw new InputError('the selection flags have nothing to select', 'Add --each RESOURCES.')
  }
}
