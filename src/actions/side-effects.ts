import { type ActionName, type ActionOptions, type ActionSpec, actionName } from '../api/action.ts'
import type { Target } from '../records/plan.ts'
import type { Input } from '../records/store.ts'
import { parseOneDocument } from '../text/documents.ts'
import { fieldAt, isObject, type Json } from '../text/json.ts'

/** What a write sets in a Deployment, StatefulSet or DaemonSet that makes its controller start or stop pods. */
export interface WorkloadChange {
  template?: boolean
  replicas?: number
}

/** What Kubernetes goes on to do after an action's writes, as far as the plan can warn of it. */
export interface SideEffects {
  deletion?: ActionOptions['delete']
  workloadChange?(target: Target): WorkloadChange
  /** How to limit the work that the writes start, for a batch that does not wait for it. */
  pacingHint?: string
}

const WAIT_HINT = 'Leave out --wait=false to have --max-parallel limit them.'
const NO_WAIT_HINT = 'Try a few first with --canary, or space the writes with --qps. Only restart and scale can wait.'
const none = (): SideEffects => ({})

const SIDE_EFFECTS: { [Name in ActionName]: (options: ActionOptions[Name], input: Input) => SideEffects } = {
  migrate: none,
  rewrite: none,
  label: none,
  annotate: none,
  patch({ patch }, input) {
    const change = patchedFields(parseOneDocument(patch ?? input.patch ?? '{}', 'the patch'))
    return { workloadChange: () => change, pacingHint: NO_WAIT_HINT }
  },
  delete: (deletion) => ({ deletion }),
  restart: () => ({ workloadChange: () => ({ template: true }), pacingHint: WAIT_HINT }),
  scale: ({ replicas }) => ({ workloadChange: () => ({ replicas }), pacingHint: WAIT_HINT }),
  create: () => ({ workloadChange: () => ({ template: true }), pacingHint: 'Add --for to wait for each.' }),
  run: none,
  undo: ({ of }) => ({ workloadChange: restoredFields, pacingHint: of === 'scale' ? WAIT_HINT : NO_WAIT_HINT }),
}

export function sideEffects(action: ActionSpec, input: Input): SideEffects {
  const name = actionName(action)
  return (SIDE_EFFECTS[name] as (options: unknown, input: Input) => SideEffects)(action[name], input)
}

function patchedFields(patch: Json): WorkloadChange {
  if (isObject(patch)) {
    const replicas = fieldAt(patch, 'spec', 'replicas')
    return { template: fieldAt(patch, 'spec', 'template') !== undefined, replicas: replicaCount(replicas) }
  }
  const writes = [patch].flat().filter((operation) => fieldAt(operation, 'op') !== 'test')
  const scaling = writes.findLast((operation) => fieldAt(operation, 'path') === '/spec/replicas')
  return {
    template: writes.some((operation) => String(fieldAt(operation, 'path')).startsWith('/spec/template')),
    replicas: scaling ? Number(fieldAt(scaling, 'value') ?? 1) : undefined,
  }
}

function restoredFields({ changes = [] }: Target): WorkloadChange {
  const under = (key: string): typeof changes => changes.filter(({ path }) => path[0] === 'spec' && path[1] === key)
  const [scaling] = under('replicas')
  return { template: under('template').length > 0, replicas: scaling && Number(scaling.after ?? 1) }
}

/** The server defaults a count that is removed to 1. */
function replicaCount(value: Json | undefined): number | undefined {
  return value === undefined ? undefined : Number(value ?? 1)
}
