// Waiting until the ReplicaSets and StatefulSets that lost ready pods have them back. Both counts are taken from the
// pods themselves, since a workload's status lags behind an eviction.
import pMap from 'p-map'
import { qualifiedName } from '../../api/causes.ts'
import { type Rule, rule } from '../../api/rbac.ts'
import { PODS, REPLICA_SETS, STATEFUL_SETS } from '../../api/resources.ts'
import { isReady, podSelector, summarizePod, worstProblem } from '../../match/pods.ts'
import { numberAt } from '../../match/status.ts'
import { statusMessage } from '../../match/status-message.ts'
import type { Identity } from '../../records/plan.ts'
import type { Baseline } from '../../records/segments.ts'
import type { LiveObject, StatusCheck, TargetContext } from '../../target/context.ts'
import { readLive } from '../../target/live.ts'

type Owner = Omit<Baseline, 'ready'>

const OWNER_TYPES = { ReplicaSet: REPLICA_SETS, StatefulSet: STATEFUL_SETS }
const OWNERS_AT_ONCE = 4

/** What this file needs in the pods' namespaces. */
export function replacementRights(): Rule[] {
  const owners = Object.values(OWNER_TYPES).map((type) => rule(type, ['get', 'list', 'watch']))
  return [rule(PODS, ['list', 'watch']), ...owners]
}

/** The intent's baselines, and one for each other owner of a ready pod among these. Record them before any eviction. */
export async function readBaselines(pods: LiveObject[], context: TargetContext): Promise<Baseline[]> {
  const known = context.intent?.baselines ?? []
  if (context.dryRun) return known
  const owners = new Map(pods.flatMap((pod) => findOwner(pod) ?? []).map((owner) => [owner.uid, owner]))
  for (const { uid } of known) owners.delete(uid)
  const read = async (owner: Owner): Promise<Baseline> => ({ ...owner, ready: await countReady(owner, context) })
  return [...known, ...(await pMap(owners.values(), read, { concurrency: OWNERS_AT_ONCE }))]
}

/** Waits for each baseline in the intent. Call it once the evicted pods are gone. */
export async function awaitReplacements(context: TargetContext): Promise<void> {
  for (const baseline of context.intent?.baselines ?? [])
    await context.observe(ownerIdentity(baseline), untilReplaced(baseline), { withPods: true })
}

export function untilReplaced(baseline: Baseline): StatusCheck {
  return (owner, pods) => {
    if (owner?.metadata.uid !== baseline.uid || owner.metadata.deletionTimestamp)
      return { state: 'done', message: 'its owner is gone' }
    const subject = `${baseline.kind} ${qualifiedName(baseline)}`
    if (!Array.isArray(pods)) return { state: 'progressing', message: `the pods of ${subject} have not been read` }
    const wanted = Math.min(baseline.ready, numberAt(owner, 'spec', 'replicas') ?? 1)
    const ready = pods.filter((pod) => pod.ready).length
    if (ready >= wanted) return { state: 'done', message: 'replaced' }
    const count = `${ready} of ${wanted} pods are ready`
    const cause = worstProblem(pods.map((pod) => pod.problem))
    const message = [count, cause?.message ?? statusMessage(owner)].filter(Boolean).join('; ')
    const problem = { reason: 'AwaitingReplacement', severity: 'normal' as const, ...cause, message }
    return { state: 'progressing', message: `${subject}: ${message}`, problem }
  }
}

function findOwner(pod: LiveObject): Owner | undefined {
  const { namespace = '', ownerReferences, deletionTimestamp } = pod.metadata
  const owner = ownerReferences?.find(({ controller }) => controller)
  if (!owner?.apiVersion.startsWith('apps/') || deletionTimestamp || !isReady(pod)) return undefined
  const { kind, name, uid } = owner
  return kind === 'ReplicaSet' || kind === 'StatefulSet' ? { kind, namespace, name, uid } : undefined
}

function ownerIdentity({ kind, namespace, name, uid }: Owner): Identity {
  return { resource: OWNER_TYPES[kind], namespace, name, uid, resourceVersion: '' }
}

async function countReady(owner: Owner, context: TargetContext): Promise<number> {
  const workload = await readLive(ownerIdentity(owner), context)
  if (!workload) return 0
  let ready = 0
  let failure: unknown
  // Unlike `list`, a watch reads in chunks, so a workload may have any number of pods.
  await context.watch(
    { resource: PODS, namespace: owner.namespace, labelSelector: podSelector(owner.kind, workload) },
    {
      summarize: (pod) => summarizePod(owner.kind, workload, pod)?.ready || undefined,
      until(pods, trouble) {
        ready = pods?.size ?? 0
        failure = pods ? undefined : trouble
        return true
      },
    },
  )
  if (failure) throw failure
  return ready
}
