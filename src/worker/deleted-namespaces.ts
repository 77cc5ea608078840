import { ignoring, unlessGone } from '../api/requests.ts'
import { isType, NAMESPACES } from '../api/resources.ts'
import { ApiError, isForbidden } from '../kube/errors.ts'
import { wholeLines } from '../kube/lines.ts'
import type { KubeObject } from '../kube/objects.ts'
import { resourcePath } from '../kube/paths.ts'
import type { Identity } from '../records/plan.ts'
import { readSurvivors, type Survivors } from '../records/survivors.ts'
import type { Handler } from '../target/context.ts'
import { nameSelector, TargetFailure } from '../target/context.ts'
import type { Shift } from './shift.ts'

interface Namespace extends KubeObject {
  status?: { conditions?: { type: string; status: string }[] }
}

/** Emptied: the namespace controller has deleted everything in it. Deleted: it may still hold objects. */
type NamespaceState = 'emptied' | 'deleted' | 'active or unreadable'

const MAX_EMPTYING_SECONDS = 45
const REPLAY_SECONDS = 2

/**
 * Deleting a namespace deletes the batch's RoleBinding there, so its targets answer 403 and not 404. This counts such a
 * target as gone, but only on evidence. That the namespace is missing is none: objects outlive one that is finalized
 * by hand.
 */
export function withDeletedNamespaces(handler: Handler, shift: Shift): Handler {
  const { store, attempt } = shift
  const states = new Map<string, Promise<NamespaceState>>()
  let survivors: Survivors | undefined

  function stateOnce(name: string): Promise<NamespaceState> {
    const state = states.get(name) ?? readState(shift, name)
    states.set(name, state)
    // An active namespace may yet be deleted, and a request that failed is sent again.
    const forget = (): boolean => states.delete(name)
    state.then((found) => found === 'active or unreadable' && forget(), forget)
    return state
  }

  async function isKnownGone({ resource, namespace, name, uid }: Identity): Promise<boolean> {
    const home = isType(resource, NAMESPACES) ? name : namespace
    if (!home || !uid) return false
    survivors ??= await readSurvivors(store, attempt.batch, attempt.round)
    const stored = survivors.get(home)
    if (stored && !stored.includes(uid)) return true
    const state = await stateOnce(home)
    if (state !== 'deleted') return state === 'emptied'
    throw new TargetFailure(
      'NamespaceDeleted',
      `namespace ${home} was deleted, and the batch's RoleBinding with it, but this object may still be stored: ` +
        '"kubectl concur retry" counts it as gone if it is, and a batch with --in-process can still reach it',
    )
  }

  return {
    ...handler,
    async apply(target, context) {
      try {
        return await handler.apply(target, context)
      } catch (error) {
        if (isForbidden(error) && (await isKnownGone(target.source ?? target))) return 'gone'
        throw error
      }
    },
  }
}

async function readState(shift: Shift, name: string): Promise<NamespaceState> {
  const { kube, store, attempt } = shift
  const read = await unlessGone(kube.request<Namespace>({ path: resourcePath(NAMESPACES, { name }) })).then(
    (namespace) => ({ namespace }),
    ignoring(isForbidden),
  )
  if (!read || (read.namespace && !read.namespace.metadata.deletionTimestamp)) return 'active or unreadable'
  const { namespace } = read
  if (namespace && isEmptied(namespace)) return 'emptied'
  // The last state of a namespace that is gone is in the server's history since the batch was planned.
  const since = namespace?.metadata.resourceVersion ?? (await store.getRecord(attempt.batch, 'plan'))?.version
  const seconds = namespace ? MAX_EMPTYING_SECONDS : REPLAY_SECONDS
  const emptied = since && (await watchUntilEmptied(shift, name, since, seconds).catch(ignoring(isRefusal)))
  return emptied ? 'emptied' : 'deleted'
}

async function watchUntilEmptied(
  { kube, orders }: Shift,
  name: string,
  resourceVersion: string,
  timeoutSeconds: number,
): Promise<boolean> {
  const query = { watch: true, resourceVersion, timeoutSeconds, fieldSelector: nameSelector({ name } as Identity) }
  const events = await kube.stream({ path: resourcePath(NAMESPACES), query, signal: orders.leave })
  for await (const lines of wholeLines(events)) {
    for (const line of lines) {
      const { type, object } = JSON.parse(line) as { type: string; object: Namespace }
      if (type === 'ERROR') return false
      if (isEmptied(object)) return true
      if (type === 'DELETED') return false
    }
  }
  return false
}

/** The namespace controller sets these conditions after each pass, and all are False once nothing is left. */
function isEmptied({ metadata, status }: Namespace): boolean {
  const conditions = (status?.conditions ?? []).filter(({ type }) => type.startsWith('Namespace'))
  return (
    Boolean(metadata.deletionTimestamp) &&
    conditions.some(({ type }) => type === 'NamespaceContentRemaining') &&
    conditions.every((condition) => condition.status === 'False')
  )
}

/** The watch is not allowed, or the history does not go back far enough. */
function isRefusal(error: unknown): boolean {
  return error instanceof ApiError && [400, 403, 410].includes(error.code)
}
