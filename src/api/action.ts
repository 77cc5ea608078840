import * as z from 'zod'
import { amount, between, duration, objectName, rules, stringMap, text } from './fields.ts'

const metadataEdit = (what: string) =>
  z.object({
    set: stringMap().optional().describe(`The ${what}s to set.`),
    remove: z.array(text()).optional().describe(`The keys of the ${what}s to remove.`),
    overwrite: z
      .boolean()
      .default(false)
      .describe(`Replace any ${what} that has another value. If false, that target fails.`),
  })

const wait = (what: string) => z.boolean().default(true).describe(`Wait until ${what}.`)
// It has no default, which a CRD from before this field would refuse in every batch.
const failFast = z
  .boolean()
  .optional()
  .describe("While waiting, fail a target at a failed image pull or a container's third restart.")
const subresource = z.string().regex(/^[a-z]+$/)

export const UNDOABLE = ['label', 'annotate', 'patch', 'scale'] as const

const actions = {
  migrate: z
    .object({
      to: text().optional().describe('The storage version expected. Planning fails if the CRD has another.'),
      settle: duration()
        .default('60s')
        .describe('How old the change of storage version must be before planning lists.'),
      keepManagedFields: z.boolean().default(false).describe('Leave managedFields entries that name an old version.'),
    })
    .describe("Store each object in its CRD's storage version, then trim the CRD's storedVersions."),
  rewrite: z.object({}).describe('Store each object again, unchanged. This re-encrypts Secrets.'),
  label: metadataEdit('label').describe('Set and remove labels.'),
  annotate: metadataEdit('annotation').describe('Set and remove annotations.'),
  patch: z
    .object({
      type: z.enum(['strategic', 'merge', 'json']).default('strategic').describe('The kind of patch.'),
      subresource: subresource.optional().describe('Patch this subresource, such as status or scale.'),
      patch: text().optional().describe('The patch, as JSON or YAML text. If absent, the key "patch" of inputSecret.'),
    })
    .describe('Apply one patch to each object, once.'),
  delete: z
    .object({
      cascade: z
        .enum(['background', 'foreground', 'orphan'])
        .default('background')
        .describe('What becomes of dependents.'),
      gracePeriod: amount().optional().describe("Seconds to terminate in. If absent, the object's own."),
      wait: wait('each object is gone'),
    })
    .describe('Delete each object.'),
  restart: z
    .object({ wait: wait('each rollout ends'), failFast })
    .describe('Restart Deployments, StatefulSets and DaemonSets.'),
  scale: z
    .object({
      replicas: amount().describe('The number of replicas.'),
      wait: wait('each workload has that many ready'),
      failFast,
    })
    .describe('Set the number of replicas.'),
  create: z
    .object({
      manifests: text().optional().describe('YAML documents. If absent, the key "manifests" of inputSecret.'),
      for: text().optional().describe('Wait for this condition: what kubectl wait --for takes, or cel=EXPRESSION.'),
      failOn: text().optional().describe('Fail the target when this condition holds.'),
      ifExists: z
        .enum(['fail', 'skip', 'apply'])
        .default('fail')
        .describe("What to do with an object that exists and is not this batch's."),
      cleanup: z
        .boolean()
        .default(false)
        .describe('Delete each object that the batch made, once its success is recorded.'),
    })
    .describe('Create objects. With targets.resources, the manifests are a template made once for each object.'),
  run: z
    .object({
      image: text().describe('The container image.'),
      command: z.array(z.string()).optional().describe("Replaces the image's entrypoint. Placeholders are filled."),
      args: z.array(z.string()).optional().describe('Arguments for the entrypoint. Placeholders are filled.'),
      env: stringMap()
        .optional()
        .describe('Environment variables. Placeholders are filled, and {{input.KEY}} is the key KEY of inputSecret.'),
      retries: between(0, 100).default(0).describe('How often to run a page again after its command fails.'),
    })
    .describe('Run a container once for each target, or for each page.'),
  undo: z
    .object({
      batch: objectName().describe('The batch to undo, in the same namespace.'),
      of: z.enum(UNDOABLE).describe("That batch's action."),
      subresource: subresource.optional().describe('The subresource that it patched.'),
      wait: wait('each workload is back to size, when undoing scale'),
      failFast,
    })
    .describe('Put back the values that another batch changed.'),
}

export type ActionName = keyof typeof actions
export type ActionOptions = { [Name in ActionName]: z.output<(typeof actions)[Name]> }
const ACTION_NAMES = Object.keys(actions) as ActionName[]

export const actionSchema = z
  .object(actions)
  .partial()
  .refine((action) => Object.keys(action).length === 1, 'needs exactly one action')
  .meta({
    description: 'What to do to each target: exactly one key, named as the command.',
    ...rules({
      rule: `[${ACTION_NAMES.map((name) => `has(self.${name})`).join(', ')}].exists_one(given, given)`,
      message: `needs exactly one of ${ACTION_NAMES.join(', ')}`,
    }),
  })

export type ActionSpec = z.output<typeof actionSchema>

export function actionName(action: ActionSpec): ActionName {
  const name = ACTION_NAMES.find((candidate) => action[candidate])
  if (!name) throw new Error('the batch has no action')
  return name
}
