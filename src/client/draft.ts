import { randomBytes } from 'node:crypto'
import { specSchema } from '../actions/batch-schema.ts'
import type { PlanRequest } from '../actions/planner.ts'
import { findAction } from '../actions/registry.ts'
import { firstIssue } from '../api/fields.ts'
import { stem } from '../api/names.ts'
import { filtersNamespaces, selectsObjects } from '../api/selection.ts'
import type { BatchSpec, SpecInput } from '../api/spec.ts'
import { checkRequest } from '../plan/request.ts'
import { encodeInput } from '../records/input.ts'
import type { Input } from '../records/store.ts'
import { InputError } from '../text/input-error.ts'
import type { Manifest } from '../text/manifests.ts'
import { checkDnsLabel, checkDnsSubdomain } from '../text/names.ts'
import type { Session } from './session.ts'

/** A batch as the user asks for it. */
export interface BatchRequest {
  spec: Omit<SpecInput, 'serviceAccountName'> & { serviceAccountName?: string }
  input?: Input
  manifests?: Manifest[]
  name?: string
  batchNamespace?: string
}

/** A wish with its blanks filled in. */
export interface DefaultedRequest extends PlanRequest {
  name: string
  /** The user chose the name. */
  named: boolean
  /** The plugin makes the ServiceAccount. */
  ownAccount: boolean
  wish: BatchRequest
}

const MAX_NAME_LENGTH = 63

const suffix = (): string => randomBytes(4).readUInt32BE().toString(36).padStart(5, '0').slice(-5)

/** Refuses what is wrong with a wish before any cluster is asked. */
export async function checkBatchRequest(wish: BatchRequest): Promise<BatchSpec> {
  if (wish.name !== undefined) {
    checkDnsSubdomain(wish.name, '--name')
    if (wish.name.length > MAX_NAME_LENGTH) throw new InputError(`--name has more than ${MAX_NAME_LENGTH} characters`)
  }
  if (wish.batchNamespace !== undefined) checkDnsLabel(wish.batchNamespace, '--batch-namespace')
  const parsed = specSchema.safeParse({ ...wish.spec, serviceAccountName: wish.spec.serviceAccountName ?? 'default' })
  if (!parsed.success) throw new InputError(firstIssue(parsed.error))
  encodeInput(wish.input ?? {})
  await checkRequest(parsed.data, wish.input ?? {})
  return parsed.data
}

export async function applyDefaults(
  { kube, defaultBatchNamespace }: Session,
  wish: BatchRequest,
  checked: BatchSpec,
): Promise<DefaultedRequest> {
  const action = findAction(checked)
  const spansNamespaces =
    action.policy.defaultNamespaces === 'all' ||
    action.selection === 'batch' ||
    checked.targets.allNamespaces ||
    filtersNamespaces(checked.targets)
  const isSingleRun = action.executor.kind === 'container' && !selectsObjects(checked)
  const targets =
    spansNamespaces || isSingleRun ? checked.targets : { ...checked.targets, namespaces: [kube.namespace] }
  const own = targets.namespaces?.length === 1 ? targets.namespaces[0] : isSingleRun ? kube.namespace : undefined
  const subject = action.undoes ?? targets.group ?? targets.resources?.[0]
  const name =
    wish.name ??
    [action.name, subject && stem(subject.toLowerCase().replace(/\..*|[^a-z0-9-]/g, ''), 40), suffix()]
      .filter(Boolean)
      .join('-')
  const input = wish.input ?? {}
  const unique = `concur-${name}-${suffix()}`
  return {
    spec: {
      ...checked,
      targets,
      serviceAccountName: wish.spec.serviceAccountName ?? unique,
      inputSecret: Object.keys(input).length ? `${unique}-input` : undefined,
    },
    input,
    manifests: wish.manifests,
    defaultNamespace: kube.namespace,
    batchNamespace: wish.batchNamespace ?? (await defaultBatchNamespace('create', own)),
    name,
    named: wish.name !== undefined,
    ownAccount: wish.spec.serviceAccountName === undefined,
    wish,
  }
}
