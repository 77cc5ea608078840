import type { ActionOptions } from '../api/action.ts'
import { JSON_PATCH, MERGE_PATCH, STRATEGIC_PATCH } from '../api/requests.ts'
import { isType, SECRETS } from '../api/resources.ts'
import type { TypeSchema } from '../kube/openapi.ts'
import { type Change, change, changesBetween } from '../match/changes.ts'
import { checkPatch } from '../match/json-patch.ts'
import { applyJsonPatch, applyMergePatch, PatchError } from '../match/patched.ts'
import { withStringDataEncoded } from '../match/secret-data.ts'
import { applyStrategicPatch, type PatchRules } from '../match/strategic-patch.ts'
import type { Target } from '../records/plan.ts'
import { InputError } from '../text/input-error.ts'
import { fieldAt, type JsonObject, sameJson } from '../text/json.ts'
import { type Action, type Context, type Live, TargetFailure } from './action.ts'
import { applyEdit, type Patch } from './edit.ts'

const CONTENT_TYPES = { strategic: STRATEGIC_PATCH, merge: MERGE_PATCH, json: JSON_PATCH }

export const patch: Action<ActionOptions['patch']> = {
  rights: ({ subresource }) => [{ verbs: ['get'] }, { verbs: ['get', 'patch'], subresource }],
  async start({ type, subresource, patch: inline }, { input }) {
    const text = inline ?? input.patch
    if (text === undefined) throw new InputError('the batch has no patch', 'Set action.patch.patch, or inputSecret.')
    const { parseOneDocument } = await import('../text/documents.ts')
    const document = parseOneDocument(text, 'the patch')
    checkPatch(document, type)
    const own = { contentType: CONTENT_TYPES[type], document }
    return {
      remembers: true,
      inputValues: () => (Array.isArray(document) ? document.map(({ value }) => value ?? null) : document),
      apply: (target, context) =>
        applyEdit(target, context, {
          subresource,
          patch: own,
          propose: async (live) => requestedChanges(live, await patched(live, own, target, context)),
        }),
    }
  },
}

/** The object as the patch asks for it, before any default or webhook. */
async function patched(live: Live, patch: Patch, { resource }: Target, context: Context): Promise<JsonObject> {
  const { contentType, document } = patch
  try {
    const result = Array.isArray(document)
      ? applyJsonPatch(live, document)
      : contentType === STRATEGIC_PATCH
        ? applyStrategicPatch(live, document, patchRules(await context.schema(resource)))
        : (applyMergePatch(live, document) as JsonObject)
    return isType(resource, SECRETS) ? withStringDataEncoded(result) : result
  } catch (error) {
    throw error instanceof PatchError ? new TargetFailure('Invalid', error.message) : error
  }
}

function patchRules(schema: TypeSchema | undefined): PatchRules {
  return (keys) => {
    const field = schema?.(keys)
    const strategies = field?.['x-kubernetes-patch-strategy']?.split(',') ?? []
    return field && { strategies, mergeKey: field['x-kubernetes-patch-merge-key'] }
  }
}

function requestedChanges(live: Live, asked: JsonObject): Change[] {
  const changes = changesBetween(live, asked)
  // Any write may change managedFields, so they count only when they are all that the patch changes.
  const path = ['metadata', 'managedFields']
  const [before, after] = [live, asked].map((object) => fieldAt(object, ...path))
  return changes.length || sameJson(before, after) ? changes : [change(path, before, after)]
}
