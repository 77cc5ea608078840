import { ANNOTATIONS } from '../../api/names.ts'
import { CLUSTER_ROLES, isType, NAMESPACES, ROLES } from '../../api/resources.ts'
import { isConflict, isNotFound } from '../../kube/errors.ts'
import { isTerminating } from '../../kube/terminating.ts'
import { unappliedChanges } from '../../match/applied.ts'
import type { Change } from '../../match/changes.ts'
import { formatPath } from '../../match/field-path.ts'
import { selectFields } from '../../match/field-set.ts'
import { RecordError } from '../../records/codec.ts'
import type { Target } from '../../records/plan.ts'
import type { Input } from '../../records/store.ts'
import type { Handler, LiveObject, Success, TargetContext } from '../../target/context.ts'
import { collectionPath, nameSelector, objectPath, TargetFailure } from '../../target/context.ts'
import { hadNoEffect, readSelected, unlessTargetGone, untilNoConflict } from '../../target/live.ts'
import { notApplied } from '../../target/not-applied.ts'
import { whileItHolds } from '../../target/status-checks.ts'
import type { JsonObject } from '../../text/json.ts'
import { stringifyExact } from '../../text/json.ts'
import { deleteObject } from '../delete/apply.ts'
import { type Awaited, awaitedBy } from './awaited.ts'
import type { CreateOptions } from './index.ts'
import { loadManifests, manifestFor, manifestValues, requestedChanges } from './manifests.ts'
import { applyOver, ownFieldSets } from './server-side-apply.ts'

interface Creation {
  target: Target
  context: TargetContext
  options: CreateOptions
  manifest: JsonObject
  batchUid: string
  awaited?: Awaited
  /** The batch creates a namespace or a role, which another of its objects may need a moment too early. */
  makesPrerequisites: boolean
}

/** Fields that need not hold when a wait ends: an autoscaler, or a queue that admits Jobs, is meant to change them. */
const STEERED = ['spec.replicas', 'spec.suspend']
const PREREQUISITE_KINDS = [NAMESPACES, ROLES, CLUSTER_ROLES].map(({ kind }) => kind)
const MAX_PREREQUISITE_TRIES = 10
const PREREQUISITE_PAUSE_MS = 500

export async function startCreating(
  options: CreateOptions,
  { batchUid, input }: { batchUid: string; input: Input },
): Promise<Handler> {
  const manifests = await loadManifests(options, input)
  const awaited = await awaitedBy(options)
  const makesPrerequisites = manifests.some(({ value }) => PREREQUISITE_KINDS.includes(String(value.kind)))

  async function cleanUp(target: Target, context: TargetContext): Promise<void> {
    const live = await unlessTargetGone(target, context.send({ path: objectPath(target), metadataOnly: true }))
    if (!live || creationRound(live, batchUid) === undefined) return
    await deleteObject({ ...target, uid: live.metadata.uid }, context, { cascade: 'background', wait: false })
  }

  return {
    cleanUp: options.cleanup ? cleanUp : undefined,
    inputValues(target) {
      const template = manifests[target.manifest ?? -1]?.value
      return template && manifestValues(template, target)
    },
    apply(target, context) {
      const template = manifests[target.manifest ?? -1]?.value
      if (!template) throw new RecordError('the plan names a manifest that the input lacks')
      const manifest = manifestFor(template, target)
      const creation = { target, context, options, manifest, batchUid, awaited, makesPrerequisites }
      return untilNoConflict(() => (awaited ? createAndWait(creation) : createOnly(creation))).catch(
        (error: unknown) => {
          if (isSourceTerminating(target, error)) return 'skipped'
          throw error
        },
      )
    },
  }
}

/** The round in which this batch made the object, if it did. */
function creationRound(live: LiveObject, batchUid: string): number | undefined {
  const [uid, round] = live.metadata.annotations?.[ANNOTATIONS.createdBy]?.split('/') ?? []
  return uid === batchUid ? Number(round) : undefined
}

async function createOnly(creation: Creation): Promise<Success> {
  const { target, context } = creation
  const dropped = await sourceDropped(creation)
  if (dropped) return dropped
  try {
    await finish(creation, await post(creation))
    context.preview('created')
    return 'changed'
  } catch (error) {
    // At its quota, the server refuses even a name that exists.
    if (!hadNoEffect(error)) throw error
    const existing = await unlessTargetGone(target, context.send({ path: objectPath(target) }))
    if (!existing) throw error
    return takeOver(creation, existing)
  }
}

async function createAndWait(creation: Creation): Promise<Success> {
  const { target, context, awaited, batchUid } = creation
  const { resource, namespace } = target
  const { items, metadata } = await context.list({ resource, namespace, fieldSelector: nameSelector(target) })
  const [existing] = items
  if (existing) {
    const failedEarlier =
      (creationRound(existing, batchUid) ?? context.round) < context.round && awaited?.hasFailed(existing)
    if (!failedEarlier) return takeOver(creation, existing)
    await deleteObject({ ...target, uid: existing.metadata.uid }, context, { cascade: 'foreground', wait: true })
    return createAndWait(creation)
  }

  const earlier = context.intent?.round === context.round ? context.intent.absentAt : undefined
  if (earlier && (await cameAndWent(creation, earlier))) return 'changed'
  const dropped = await sourceDropped(creation)
  if (dropped) return dropped
  await context.recordIntent({ absentAt: metadata.resourceVersion })
  const created = await post(creation).catch((error: unknown) => {
    if (hadNoEffect(error) && !isConflict(error)) context.withdrawIntent()
    throw error
  })
  await finish(creation, created)
  context.preview('created')
  return 'changed'
}

/** Whether an unanswered create landed, and its object has been deleted since. Another create would do the work twice. */
async function cameAndWent({ target, context, awaited }: Creation, absentAt: string): Promise<boolean> {
  const existed = await context.existedSince(target, absentAt)
  if (existed === undefined)
    throw new TargetFailure('OutcomeUnknown', 'it may have been created and then deleted by someone else')
  const verdict = existed ? awaited?.check('gone')(undefined) : undefined
  if (verdict?.state === 'failed') throw new TargetFailure(verdict.reason ?? 'Deleted', verdict.message)
  return existed
}

async function takeOver(creation: Creation, existing: LiveObject): Promise<Success> {
  const { target, context, options, manifest, batchUid } = creation
  if (creationRound(existing, batchUid) !== undefined) {
    // What a controller has changed since the create is this batch's to judge only if it waits for the object.
    const owned = ownFieldSets(existing)
    const asked = owned.length && !creation.awaited ? (selectFields(manifest, owned) as JsonObject) : manifest
    if (options.ifExists !== 'apply' || !unapplied(asked, existing).length) {
      await finish({ ...creation, manifest: asked }, existing)
      return 'changed'
    }
  }
  if (options.ifExists === 'skip') return 'skipped'
  if (options.ifExists === 'fail') {
    throw new TargetFailure('AlreadyExists', "it exists and is not this batch's: use --if-exists skip or apply")
  }
  const { applied, changes } = await applyOver(target, existing, manifest, context)
  await finish(creation, applied)
  context.preview(changes)
  return changes.length ? 'changed' : 'unchanged'
}

async function sourceDropped({ target: { source }, context }: Creation): Promise<Success | undefined> {
  const live = source && (await readSelected(source, context))
  return typeof live === 'string' ? live : undefined
}

/** The selected object is being deleted with its namespace, which takes no new object. */
function isSourceTerminating({ source, namespace }: Target, error: unknown): boolean {
  if (!source || !isTerminating(error)) return false
  return namespace === (isType(source.resource, NAMESPACES) ? source.name : source.namespace)
}

async function post(creation: Creation): Promise<LiveObject> {
  const { target, context, manifest, batchUid, makesPrerequisites } = creation
  const metadata = manifest.metadata as JsonObject
  const annotations = {
    ...(metadata.annotations as JsonObject),
    [ANNOTATIONS.createdBy]: `${batchUid}/${context.round}`,
  }
  const body = stringifyExact({ ...manifest, metadata: { ...metadata, annotations } })
  for (let tries = 1; ; tries++) {
    try {
      return await context.send({
        method: 'POST',
        path: collectionPath(target),
        query: { fieldValidation: 'Strict' },
        body,
      })
    } catch (error) {
      if (!isNotFound(error) || !makesPrerequisites || context.dryRun || tries === MAX_PREREQUISITE_TRIES) throw error
      await context.sleepUntil(Date.now() + PREREQUISITE_PAUSE_MS)
    }
  }
}

function unapplied(manifest: JsonObject, stored: LiveObject): Change[] {
  return unappliedChanges(requestedChanges(manifest), stored)
}

/** Checks that the object holds what the manifest asks for, and waits for it if the batch waits. */
async function finish({ target, context, manifest, awaited }: Creation, stored: LiveObject): Promise<void> {
  const check = awaited?.check(stored.metadata.uid)
  const missing = unapplied(manifest, stored)
  // The object exists all the same, and its controller may be at work on it.
  if (missing.length) throw notApplied(missing, { ended: context.dryRun || check?.(stored).state !== 'progressing' })
  const findLost = (object: LiveObject): Change[] =>
    object.metadata.uid === stored.metadata.uid
      ? unapplied(manifest, object).filter(({ path }) => !STEERED.includes(formatPath(path)))
      : []
  if (check) await context.observe(target, whileItHolds(check, findLost))
}
