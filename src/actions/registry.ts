import type { ActionSpec, BatchSpec } from '../api/spec.ts'
import type { ActionDefinition, Behaviour, UndoOptions } from './definition.ts'
import * as registered from './index.ts'
import { defineUndo } from './undo/index.ts'

/** Every action, by name. Undo is made from the others. */
export const ACTIONS: Record<string, ActionDefinition> = { ...registered, undo: defineUndo(registered, findAction) }

/** A batch's action, with its options applied. */
export interface Action extends Behaviour, Pick<ActionDefinition, 'selection'> {
  name: string
  /** What an undo of the batch would be told. Undefined if it cannot be undone. */
  undoOptions?: Pick<UndoOptions, 'of' | 'subresource'>
}

// The engine asks for every batch's policy in every pass.
const configured = new WeakMap<ActionSpec, Action>()

export function findAction({ action }: Pick<BatchSpec, 'action'>): Action {
  const found = configured.get(action) ?? configure(action)
  configured.set(action, found)
  return found
}

function configure(spec: ActionSpec): Action {
  const entry = Object.entries(ACTIONS).find(([name]) => spec[name])
  if (!entry) throw new Error('the batch has no action')
  const [name, { schema, selection, undo, configure: behave }] = entry
  const behaviour = behave(schema.parse(spec[name]))
  const of = behaviour.undoOptions?.of ?? (undo && name)
  return { ...behaviour, name, selection, undoOptions: of ? { of, ...behaviour.undoOptions } : undefined }
}
