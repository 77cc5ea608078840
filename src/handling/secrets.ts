// The one rule for what concur hides.
//
// Secret are a Secret's data, --env, --arg, a list's cells and credentials. Every output hides them.
//
// The free text of a patch, a manifest or a backup, such as a container's env, may hold a password too. Those who may
// read the batch's input see it, in the plan, the dry run and the report. A message about a target hides it, since
// messages go to the Batch's status, Events and logs, which more people can read.

import { isType, SECRETS } from '../api/resources.ts'
import { type Change, holdsLastApplied, isLabelChange } from '../diff/changes.ts'
import { formatApiVersion, type Resource } from '../kube/paths.ts'
import { findFreeText, listValues } from '../objects/free-text.ts'
import { isBuiltIn } from '../objects/normalised.ts'
import { withoutList } from '../records/bound-list.ts'
import { userInput } from '../records/input.ts'
import type { Identity, Target } from '../records/plan.ts'
import type { Input } from '../records/store.ts'
import type { Json } from '../text/json.ts'
import { HIDDEN, type Redactor, redactor } from '../text/redact.ts'

/** What of the user's input goes to one target, beside the values of its placeholders. */
export interface SentValues {
  /** The object, or the part of it that a patch sets. */
  object?: Json
  /** Values whose place in the object, or whose origin, is not known. */
  fragments?: Json
  secrets?: string[]
}

export type SecretTarget = Pick<Identity, 'resource' | 'namespace' | 'name'> &
  Pick<Target, 'values' | 'source' | 'creates'>

const MIN_EMBEDDED_LENGTH = 4

/** Whether a placeholder's values are secret. A Secret's annotations often hold a copy of its data. */
export function isSecretKey(key: string, selected: Resource[]): boolean {
  return key.startsWith('row.') || (key.startsWith('annotations.') && selected.some((type) => isType(type, SECRETS)))
}

/** Whether a server's words about the target may quote a Secret's data, which concur has not always read. */
export function writesSecret({ resource, creates }: SecretTarget): boolean {
  return isType(creates?.resource ?? resource, SECRETS)
}

function secretPlaceholderValues({ resource, source, values = {} }: SecretTarget): string[] {
  const selected = [source?.resource ?? resource]
  return Object.entries(values).flatMap(([key, value]) => (isSecretKey(key, selected) ? [value] : []))
}

/**
 * For a message about a target, whose name and namespace stay. With `ownWords`, the text is concur's and only quotes
 * others, so a ConfigMap with "mode: write" does not take that word out of it.
 */
export function messageRedactor(target: SecretTarget, sent: SentValues = {}, { ownWords = false } = {}): Redactor {
  const type = target.creates?.resource ?? target.resource
  const secrets = [...(sent.secrets ?? []), ...secretPlaceholderValues(target)]
  const known = isBuiltIn(formatApiVersion(type)) ? 'all' : ownWords ? 'byName' : 'shared'
  const freeText = [...findFreeText(sent.object, known), ...findFreeText(sent.fragments, 'none')]
  // A server may split or shorten a value into which a secret was filled.
  const filled = listValues(sent.object).flatMap(({ text }) =>
    secrets.some((secret) => secret.length >= MIN_EMBEDDED_LENGTH && text.includes(secret)) ? [text] : [],
  )
  const hidden = ownWords ? freeText.filter((text) => !/^[a-z]{1,9}$/.test(text)) : freeText
  return redactor([...secrets, ...filled, ...hidden], [target.name, target.namespace])
}

/** For what a batch's commands print. Its input holds only --env, cells and credentials. */
export function outputRedactor(input: Input): Redactor {
  return redactor(Object.values(withoutList(userInput(input))))
}

/** What is secret in the changes that a batch makes. */
export interface ChangeSecrets {
  /** Any value may come from a secret: a filter can cut or encode one in any way, and an undo does not know the cells. */
  anyValue: boolean
  /** The values of --arg, which a filter can also put into a field's name. */
  args: string[]
}

const HIDDEN_VALUE = JSON.stringify(HIDDEN)

export function hideChanges(target: SecretTarget, changes: Change[], { anyValue, args }: ChangeSecrets): Change[] {
  const secrets = [...args, ...secretPlaceholderValues(target)].filter(Boolean)
  const hide = redactor(secrets)
  // A whole value is hidden, so even a very short secret can be searched for.
  const holdsSecret = (json = ''): boolean =>
    secrets.some((secret) => json.includes(JSON.stringify(secret).slice(1, -1))) || hide(json) !== json
  return changes.map((change) => {
    const { before, after } = change
    const path = change.path.map((step) => (typeof step === 'string' ? hide(step) : { name: hide(step.name) }))
    const isSecretData = (isType(target.resource, SECRETS) && !isLabelChange(change)) || holdsLastApplied(change)
    return anyValue || isSecretData || holdsSecret(before) || holdsSecret(after)
      ? { path, before: before && HIDDEN_VALUE, after: after && HIDDEN_VALUE }
      : { ...change, path }
  })
}

/** Whether `hideChanges` has taken the values out. */
export function isHidden({ before, after }: Change): boolean {
  return (after ?? before) === HIDDEN_VALUE
}
