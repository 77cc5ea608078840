import { EvaluationError } from '../cel/evaluation-error.ts'
import { isCustomType } from '../health/rollout.ts'
import { lacksStatus } from '../health/status-schema.ts'
import type { WaitCondition } from '../health/wait-condition.ts'
import { changesPodTemplate, changesSpec, findRolloutObstacle, mayBeWorkload } from '../health/workload-change.ts'
import type { Request } from '../kube/client.ts'
import { formatPath } from '../objects/field-path.ts'
import type { BeforeWrite } from '../records/before-write.ts'
import type { Identity, Target } from '../records/plan.ts'
import type { Intent } from '../records/segments.ts'
import { firstFew } from '../text/count.ts'
import { parseDuration } from '../text/duration.ts'
import { awaitArgoRollouts, readRolloutFailures } from './argo-rollouts.ts'
import { isAwaitedTarget } from './awaited-changes.ts'
import { describeBeforeWrite, describeStatus } from './before-write.ts'
import type { Expected, LiveObject, StatusCheck, TargetContext } from './context.ts'
import { objectPath, TargetFailure } from './context.ts'
import { awaitsDeletion, type DoneRule, untilDone } from './done-check.ts'
import type { Handler } from './handler.ts'
import { unlessTargetGone } from './live.ts'

const MAX_NAMED_FIELDS = 5
const SCHEMA_TRIES = 10
const SCHEMA_PAUSE_MS = 500

/**
 * Awaits each target that the handler leaves changed or unchanged: one that was written earlier may not be done yet.
 * An undo must put a pod template back even where that replaces no pod.
 */
export function withWait(handler: Handler, rule: DoneRule, { isUndo = false } = {}): Handler {
  return {
    ...handler,
    async apply(target, context) {
      const expected: Expected = {}
      const waiting: TargetContext['waiting'] = {
        failFast: rule.failFast,
        expect: (more) => void Object.assign(expected, more),
        hasFailed: (object) => rule.failOn.some((one) => one.kind === 'state' && one.holds(object)),
      }
      const outcome = await handler.apply(target, keepingBeforeWrite(target, context, waiting, rule, isUndo))
      if (context.dryRun || expected.skip || (outcome !== 'changed' && outcome !== 'unchanged')) return outcome
      const written = outcome === 'unchanged' ? outcome : (context.intent ?? {})
      if (rule.onlyAfter && !(await isAwaitedTarget(rule, target, written, () => readByName(target, context))))
        return outcome
      const uid = expected.uid || target.uid || (await readByName(target, context))?.metadata.uid
      const { changes = [] } = context.intent ?? {}
      const done = { written: { changes, isNew: isNew(target, context.intent) }, isUndo, ...expected }
      await awaitDone({ ...target, uid: uid ?? '' }, context, rule, done)
      return outcome
    },
  }
}

/** The plan has no UID for an object that `apply` names, whether it exists or not. */
function isNew(target: Target, intent: Intent | undefined): boolean {
  return Boolean(intent?.applied ? !target.uid && intent.applied.createdBy : intent?.absentAt)
}

/** The server publishes a CRD's schema a moment after it serves the type. */
async function findLacksStatus({ resource }: Identity, context: TargetContext, isNew = false): Promise<boolean> {
  let schema = await context.schema(resource)
  for (let tries = 0; !schema && isNew && tries < SCHEMA_TRIES; tries++) {
    await context.sleepUntil(Date.now() + SCHEMA_PAUSE_MS)
    schema = await context.schema(resource, { again: true })
  }
  return lacksStatus(schema)
}

/**
 * A context that stores `beforeWrite` with each intent, where the next worker finds it, and hides it from the action. It
 * refuses the intent to write a pod template that cannot roll out.
 */
function keepingBeforeWrite(
  target: Target,
  context: TargetContext,
  waiting: TargetContext['waiting'],
  rule: DoneRule,
  isUndo: boolean,
): TargetContext {
  let beforeWrite = context.intent?.beforeWrite
  const path = objectPath(target)

  async function read({ changes = [], absentAt }: Omit<Intent, 'round'>): Promise<BeforeWrite | undefined> {
    const type = target.resource
    const mustRollOut = rule.wait && !isUndo && mayBeWorkload(type) && changesPodTemplate(changes)
    const willBeAwaited = !context.dryRun && (!rule.onlyAfter || changesSpec(changes))
    const object = !absentAt && (mustRollOut || willBeAwaited) ? await readByName(target, context) : undefined
    if (!object) return undefined
    const obstacle = mustRollOut && findRolloutObstacle({ type, object, changes })
    if (obstacle) throw new TargetFailure(obstacle.reason, obstacle.message)
    const changesTemplate = changes.some(({ path: [top, key] }) => top === 'spec' && key === 'template')
    const held = rule.for.flatMap((condition, index) => (holds(condition, object) ? [index] : []))
    const rolloutFailures = willBeAwaited ? await readRolloutFailures(target, context, rule) : undefined
    return { ...describeBeforeWrite(target.resource, object, changesTemplate, rule), held, rolloutFailures }
  }

  return {
    ...context,
    waiting,
    get intent() {
      if (!context.intent) return undefined
      const { beforeWrite: _, ...intent } = context.intent
      return intent
    },
    async recordIntent(intent) {
      beforeWrite = await read(intent)
      await context.recordIntent({ ...intent, beforeWrite })
    },
    amendIntent: (intent) => context.amendIntent({ ...intent, beforeWrite }),
    async send<T>(request: Request) {
      const reply = await context.send<T & LiveObject>(request)
      // The status may have changed between the read and the write, and the write's reply has the one that counts.
      const isWrite = request.method === 'PATCH' && request.path === path && !request.metadataOnly
      if (beforeWrite && isWrite) beforeWrite = { ...beforeWrite, ...describeStatus(target.resource, reply, rule) }
      return reply
    },
  }
}

function readByName(target: Identity, context: TargetContext): Promise<LiveObject | undefined> {
  return unlessTargetGone(target, context.send({ path: objectPath(target) }))
}

function holds(condition: WaitCondition, object: LiveObject): boolean {
  try {
    return condition.holds(object)
  } catch (error) {
    if (error instanceof EvaluationError) return false
    throw error
  }
}

export async function awaitDone(
  target: Identity & Pick<Target, 'argoRollouts'>,
  context: TargetContext,
  rule: DoneRule,
  expected: Expected,
): Promise<void> {
  const { intent } = context
  const needsSchema = rule.judge && isCustomType(target.resource) && !expected.deleted
  const known = {
    ...expected,
    lacksStatus: needsSchema && (await findLacksStatus(target, context, expected.written?.isNew)),
  }
  // A status may change and change back, so the next worker must be told that it has.
  const isDone = untilDone(target, rule, known, intent?.beforeWrite, (before) =>
    context.amendIntent({ ...intent, beforeWrite: { ...before, statusDigest: '' } }),
  )
  const goes = expected.deleted || awaitsDeletion(rule)
  const withPods = !goes && Boolean(rule.wait || rule.stableFor || rule.failFast)
  let last: LiveObject | undefined
  let pending: { message: string; resourceVersion?: string } | undefined

  const check: StatusCheck = (object, pods) => {
    last = object
    const verdict = isDone(object, pods)
    if (verdict.state !== 'done' || !pending || pending.resourceVersion !== object?.metadata.resourceVersion)
      return verdict
    return { state: 'progressing', message: pending.message }
  }
  async function reach(stableForMs: number): Promise<void> {
    do {
      await context.observe(target, check, { withPods, stableForMs, failFast: rule.failFast })
      const message = rule.wait && last ? await expected.findPending?.(last) : undefined
      pending = message ? { message, resourceVersion: last?.metadata.resourceVersion } : undefined
    } while (pending)
  }

  const stableForMs = goes ? 0 : parseDuration(rule.stableFor ?? '0')
  // The time counts only from when nothing is pending.
  if (stableForMs && expected.findPending) await reach(0)
  await reach(stableForMs)
  if (target.argoRollouts && last && !goes) {
    await awaitArgoRollouts(target, last, context, rule, expected)
    // Something else may have put the old template back meanwhile, which the Rollout then calls healthy.
    await reach(0)
  }

  const lost = last && !goes ? ((await expected.findLost?.(last)) ?? []) : []
  if (!lost.length) return
  const fields = firstFew([...new Set(lost.map(({ path }) => formatPath(path)))], MAX_NAMED_FIELDS)
  throw new TargetFailure('Reverted', `something else changed ${fields} while it was awaited`)
}
