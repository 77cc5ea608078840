import { type ActionName, type ActionSpec, actionName } from '../api/action.ts'

const CHANGED: Record<ActionName, string> = {
  migrate: 'changed',
  rewrite: 'changed',
  label: 'changed',
  annotate: 'changed',
  patch: 'changed',
  delete: 'deleted',
  restart: 'restarted',
  scale: 'changed',
  create: 'created',
  run: 'completed',
  undo: 'changed',
}

/** What people are told in place of the outcome "changed". The status and `-o json` keep that name. */
export function changedWord(action: ActionSpec): string {
  return action.create?.ifExists === 'apply' ? 'applied' : CHANGED[actionName(action)]
}
