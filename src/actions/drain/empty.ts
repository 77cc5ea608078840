// Empties one cordoned node.
import { PODS } from '../../api/resources.ts'
import type { Problem } from '../../api/status.ts'
import type { Target } from '../../records/plan.ts'
import { type LiveObject, type TargetContext, TargetFailure } from '../../target/context.ts'
import { readLive } from '../../target/live.ts'
import { firstFew } from '../../text/count.ts'
import { awaitPodGone, podIdentity, tryEviction } from '../eviction/evict.ts'
import { awaitReplacements, readBaselines } from '../eviction/replacements.ts'
import { isBatchPod, podFilter, podName, REFUSALS, toleratesCordon } from './filters.ts'
import { isCordoned } from './node.ts'
import type { DrainOptions } from './options.ts'
import type { Progress } from './progress.ts'

/** A pod may be bound just as the node is cordoned. If new ones keep coming, something bypasses the scheduler. */
const MAX_PASSES = 3
const MAX_NAMED = 5

export interface NodeDrain {
  target: Target
  context: TargetContext
  progress: Progress
  options: DrainOptions
  awaitsReplacements: boolean
}

/** Resolves when a fresh list shows no pod that must go, after all replacements are ready. */
export async function emptyNode(drain: NodeDrain): Promise<void> {
  const { context, awaitsReplacements } = drain
  for (let isFirst = true; ; isFirst = false) {
    const pods = await findPodsToEvict(drain)
    if (!pods.length && !isFirst) return
    await notePods(pods, drain)
    // Workers go last. This one may be among them, and its successor needs the coordinator, which may have been here too.
    const others = pods.filter((pod) => !isBatchPod(pod))
    const due = others.length || isFirst ? others : pods
    await evictAll(due, drain)
    for (const pod of due) await awaitPodGone(podIdentity(pod), context)
    if (awaitsReplacements) await awaitReplacements(context)
  }
}

/** Asks for each eviction as a dry run. Resolves to the number of pods, and the first refusal that would be waited out. */
export async function tryEmptying(drain: NodeDrain): Promise<{ count: number; refusal?: Problem }> {
  const pods = await findPodsToEvict(drain)
  return { count: pods.length, refusal: await evictOnce(pods, drain) }
}

/** As kubectl does, it refuses the whole node before any eviction if one pod may not go. */
async function findPodsToEvict(drain: NodeDrain): Promise<LiveObject[]> {
  const findFate = podFilter(drain.options, drain.context.send)
  const byFate = new Map<string, LiveObject[]>()
  for (const pod of await listPods(drain)) {
    const fate = await findFate(pod)
    byFate.set(fate, [...(byFate.get(fate) ?? []), pod])
  }
  const refusals = Object.entries(REFUSALS).flatMap(([fate, why]) => {
    const names = byFate.get(fate)?.map(podName)
    return names ? [`pods ${why}: ${firstFew(names, MAX_NAMED)}`] : []
  })
  if (refusals.length) throw new TargetFailure('CannotDrain', `it has ${refusals.join('; ')}`)
  return byFate.get('evict') ?? []
}

async function listPods({ target, context, options }: NodeDrain): Promise<LiveObject[]> {
  const node = await readLive(target, context)
  if (!node) return []
  if (!isCordoned(node) && !context.dryRun)
    throw new TargetFailure('Uncordoned', 'someone else uncordoned it while it was drained')
  const query = { labelSelector: options.podSelector, fieldSelector: `spec.nodeName=${target.name}` }
  return (await context.list({ resource: PODS, namespace: '', ...query })).items
}

/** Stores which pods are to go, so that no worker takes a replacement that came back for one of them. */
async function notePods(pods: LiveObject[], { progress }: NodeDrain): Promise<void> {
  const { pods: known = {}, passes = 0 } = progress.state
  const added = pods.filter((pod) => known[podName(pod)] !== pod.metadata.uid)
  if (!added.length) return
  const returned = added.filter(
    (pod) => passes >= MAX_PASSES || podName(pod) in known || (passes && toleratesCordon(pod)),
  )
  if (returned.length) {
    const names = firstFew(returned.map(podName), MAX_NAMED)
    const message = `new pods came to it despite the cordon: ${names}. Keep them off it, or leave them out with --pod-selector`
    throw new TargetFailure('PodsReturned', message)
  }
  const uids = Object.fromEntries(added.map((pod) => [podName(pod), pod.metadata.uid]))
  await progress.save({ pods: { ...known, ...uids }, passes: passes + 1, changed: true })
}

async function evictAll(pods: LiveObject[], drain: NodeDrain): Promise<void> {
  const { context, progress, awaitsReplacements } = drain
  const uids = new Set(pods.map(({ metadata }) => metadata.uid))
  let isFirst = true
  await context.poll(async () => {
    const present = isFirst ? pods : (await listPods(drain)).filter(({ metadata }) => uids.has(metadata.uid))
    isFirst = false
    if (awaitsReplacements) await progress.save({}, { baselines: await readBaselines(present, context) })
    return evictOnce(present, drain)
  })
}

/** One pod's refusal does not hold up the others. */
async function evictOnce(pods: LiveObject[], { context, options }: NodeDrain): Promise<Problem | undefined> {
  const refusals: Problem[] = []
  for (const pod of pods.filter(({ metadata }) => !metadata.deletionTimestamp)) {
    const result = await tryEviction(podIdentity(pod), context, options)
    if (typeof result === 'object') refusals.push(result)
  }
  const [first, ...more] = refusals
  return first && more.length ? { ...first, message: `${first.message} (and ${more.length} more)` } : first
}
