// The new-batch form's fields, derived from an action's definition, and what their answers mean.

import type { ActionForm } from '../../actions/command.ts'
import type { ActionDefinition } from '../../actions/definition.ts'
import { ACTIONS } from '../../actions/registry.ts'
import { PACE_FLAGS, RUNNING_FLAGS, SAFETY_FLAGS, SELECTION_FLAGS } from '../../client/request/flags.ts'
import { GATE_FLAGS } from '../../client/request/gate-flags.ts'
import { WAITING_FLAGS } from '../../client/request/waiting-flags.ts'
import type { Flag, GivenFlags } from '../../text/flags.ts'
import type { FormField } from './views/form.ts'

export type OfferedAction = ActionDefinition & { name: string; form: ActionForm }

/** A positional word, or a flag by its long name. A switch has no value. */
export type Argument = string | { flag: string; value?: string }

export interface ActionField extends FormField {
  read(answer: string): Argument[]
  /** Its words follow `--`. */
  isRest?: boolean
}

const SHARED_FLAGS = { ...PACE_FLAGS, ...SAFETY_FLAGS, ...RUNNING_FLAGS }
const SHARED_FIELDS = ['max-parallel', 'qps', 'page-size', 'canary', 'max-failures', 'name'] as const
const SHORT_FLAGS: Record<string, string> = { namespace: '-n', 'all-namespaces': '-A' }

export function offeredActions(actions = ACTIONS): OfferedAction[] {
  return Object.entries(actions).flatMap(([name, action]) =>
    action.command.form ? [{ ...action, name, form: action.command.form }] : [],
  )
}

export function formFields({ command, selection, waiting, form }: OfferedAction): ActionField[] {
  const read = form.arguments?.isRest ? splitCommand : splitWords
  const words = form.arguments ? [{ ...form.arguments, text: '', read }] : []
  const own = Object.entries(command.flags).flatMap(([name, flag]) => flagField(name, flag))
  const noFilter = selection === 'filtered types' ? [{ flag: 'all' }] : []
  const selector = flagField('selector', SELECTION_FLAGS.selector, noFilter)
  const shared = SHARED_FIELDS.flatMap((name) => flagField(name, SHARED_FLAGS[name]))
  const waits = waiting === 'none' ? [] : waitFields()
  const gates = Object.entries(GATE_FLAGS).flatMap(([name, flag]) => flagField(name, flag))
  return form.migratesCrds
    ? [...words, ...shared, ...own, ...gates]
    : [...words, ...own, ...selector, ...shared, ...waits, ...gates]
}

/** Some actions wait by default, so a "no" is spelt out. */
function waitFields(): ActionField[] {
  const wait = flagField('wait', WAITING_FLAGS.wait).map((field) => ({
    ...field,
    read: (answer: string) =>
      /^(n|no|false)$/i.test(answer) ? [{ flag: 'wait', value: 'false' }] : field.read(answer),
  }))
  return [...wait, ...flagField('for', WAITING_FLAGS.for)]
}

function flagField(flag: string, { form, describe, value }: Flag, ifEmpty: Argument[] = []): ActionField[] {
  function read(answer: string): Argument[] {
    if (!value) return /^(y|yes|true)$/i.test(answer) ? [{ flag }] : []
    return answer ? [{ flag, value: answer }] : ifEmpty
  }
  return form ? [{ help: value ? describe : `${describe}: yes or no`, ...form, text: '', read }] : []
}

/** Splits at spaces outside double quotes, and unquotes the value of KEY="VALUE". */
function splitWords(answer: string): string[] {
  return (answer.match(/("[^"]*"|\S)+/g) ?? []).map((word) => word.replace(/^([^=]*=)"(.*)"$/, '$1$2'))
}

/** Splits at spaces outside single or double quotes, and drops the quotes. Nothing is expanded. */
function splitCommand(answer: string): string[] {
  return (answer.match(/("[^"]*"|'[^']*'|\S)+/g) ?? []).map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'))
}

export function groupArguments(all: Argument[]): { words: string[]; given: GivenFlags } {
  const given: GivenFlags = {}
  for (const { flag, value = 'true' } of all.filter((one) => typeof one !== 'string'))
    given[flag] = [...(given[flag] ?? []), value]
  return { words: all.filter((one) => typeof one === 'string'), given }
}

/** Spells an argument as a script would. This is only shown, and never parsed. */
export function spellArgument(argument: Argument): string[] {
  if (typeof argument === 'string') return [argument]
  const { flag, value } = argument
  // Without "=", a value that starts with a dash would be taken for a flag, and a switch's "false" for a word.
  if (value?.startsWith('-') || value === 'false') return [`--${flag}=${value}`]
  return [SHORT_FLAGS[flag] ?? `--${flag}`, ...(value ? [value] : [])]
}
