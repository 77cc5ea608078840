import { type ActionName, type ActionOptions, type ActionSpec, actionName } from '../api/action.ts'
import type { Rule } from '../api/rbac.ts'
import type { Input } from '../records/store.ts'
import { InputError } from '../text/input-error.ts'
import type { Action, Handler, Right } from './action.ts'
import { create } from './create.ts'
import { remove } from './delete.ts'
import { annotate, label } from './metadata.ts'
import { migrate } from './migrate.ts'
import { patch } from './patch.ts'
import { restart } from './restart.ts'
import { rewrite } from './rewrite.ts'
import { scale } from './scale.ts'
import { undo } from './undo.ts'

/** Its Jobs hold the user's container in place of a worker. */
const run: Action<ActionOptions['run']> = {
  rights: () => [],
  start: () => ({
    apply() {
      throw new InputError('run needs Jobs in the cluster')
    },
  }),
}

const ACTIONS: { [Name in ActionName]: Action<ActionOptions[Name]> } = {
  migrate,
  rewrite,
  label,
  annotate,
  patch,
  delete: remove,
  restart,
  scale,
  create,
  run,
  undo,
}

function lookUp(spec: ActionSpec): [Action<unknown>, unknown] {
  const name = actionName(spec)
  return [ACTIONS[name], spec[name]]
}

export function rightsOnTargets(spec: ActionSpec): Right[] {
  const [action, options] = lookUp(spec)
  return action.rights(options)
}

export function optionalRights(spec: ActionSpec): Rule[] {
  const [action, options] = lookUp(spec)
  return action.optionalRights?.(options) ?? []
}

/** Throws InputError if the action's options or input cannot be used, so planning calls it too. */
export async function startAction(spec: ActionSpec, batchUid: string, input: Input): Promise<Handler> {
  const [action, options] = lookUp(spec)
  return action.start(options, { batchUid, input })
}
