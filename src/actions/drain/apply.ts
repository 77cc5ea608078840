// The steps for one node: cordon, evict, create, await, uncordon. The intent names the step that is under way, so that
// any worker can go on from there.
import type { Waiting } from '../../api/waiting.ts'
import { awaitDone } from '../../handling/awaiting.ts'
import { type LiveObject, type Success, type TargetContext, TargetFailure } from '../../handling/context.ts'
import { awaitsDeletion, compileDoneRule, type DoneRule } from '../../handling/done-check.ts'
import type { Handler } from '../../handling/handler.ts'
import { readLive } from '../../handling/live.ts'
import type { Target } from '../../records/plan.ts'
import type { Input } from '../../records/store.ts'
import { plural } from '../../text/count.ts'
import { InputError } from '../../text/input-error.ts'
import { emptyNode, type NodeDrain, tryEmptying } from './empty.ts'
import { awaitReady, awaitReboot, cordon, isCordoned, nodeDeleted, readBootId, readCordoned, uncordon } from './node.ts'
import type { DrainOptions } from './options.ts'
import { Progress } from './progress.ts'
import { drainReadBack } from './read-back.ts'
import { type Creator, startCreator } from './then-create.ts'
import { awaitTurn } from './turn.ts'

interface Drain extends NodeDrain {
  /** `--for` and its like. */
  rule: DoneRule
  creator?: Creator
}

export async function startDraining(
  options: DrainOptions,
  { wait: awaitsReplacements = true, ...waiting }: Waiting,
  batch: { batchUid: string; input: Input },
): Promise<Handler> {
  const rule = await compileDoneRule(waiting)
  checkRule(rule, options)
  const creator = options.thenCreate && (await startCreator(options.thenCreate, rule, batch))
  return {
    recordsIntents: true,
    readBack: () => drainReadBack(options),
    inputValues: creator?.inputValues,
    apply: (target: Target, context: TargetContext) =>
      drainNode({ target, context, progress: new Progress(context), options, awaitsReplacements, rule, creator }),
  }
}

function checkRule(rule: DoneRule, { thenCreate, waitForReboot, uncordon: reopens }: DrainOptions): void {
  const flag =
    (rule.failOn.length && '--fail-on') || (rule.stableFor && '--stable-for') || (rule.trustStatus && '--trust-status')
  if (flag && !rule.for.length) throw new InputError(`${flag} needs --for in a drain`, 'Add --for CONDITION.')
  if (rule.failFast && !(thenCreate && rule.for.length))
    throw new InputError('--fail-fast needs --then-create and --for in a drain', "It judges that object's pods.")
  if (!thenCreate && awaitsDeletion(rule) && (reopens || waitForReboot))
    throw new InputError(
      '--for delete waits until the node is gone, so it cannot go with --uncordon or --wait-for-reboot',
    )
}

async function drainNode(drain: Drain): Promise<Success> {
  const { target, context, progress, options } = drain
  const node = await readLive(target, context)
  // At any later step, replacements or the created object may be in progress, and hold the slot without the node.
  if (!node && progress.state.step === 'cordon') return 'gone'
  const isNewRound = progress.state.cordonedIn !== context.round
  if (node && isNewRound && progress.state.step !== 'uncordon') {
    if (!isCordoned(node)) await awaitTurn(target, context, options)
    const outcome = await beginRound(node, drain)
    if (outcome === 'gone' || outcome === 'skipped') return outcome
  }
  if (context.dryRun) return tryTheRest(drain)
  context.markInProgress()
  try {
    await takeSteps(drain)
  } catch (error) {
    if (!(error instanceof TargetFailure)) throw error
    // By retrying, the user has accepted that the node is gone.
    if (error.reason === 'NodeDeleted' && !node && isNewRound) return 'gone'
    throw keepingSlot(error)
  }
  return progress.state.changed ? 'changed' : 'unchanged'
}

/** Cordons the node. A retry goes on at the step that failed, unless someone has opened the node to pods since. */
async function beginRound(node: LiveObject, { target, context, progress }: Drain): Promise<Success> {
  const { step, changed, bootId: earlierBootId } = progress.state
  const isUntouched = step === 'cordon' && !isCordoned(node)
  const bootId = (isUntouched ? undefined : earlierBootId) ?? readBootId(node)
  if (step !== 'cordon' && !isCordoned(node)) await progress.save({ step: 'evict' })
  const outcome = await cordon(target, context, progress, bootId)
  if (outcome === 'gone' || outcome === 'skipped') return outcome
  await progress.save({
    step: step === 'cordon' ? 'evict' : progress.state.step,
    cordonedIn: context.round,
    changed: changed || outcome === 'changed',
    bootId,
    pods: undefined,
    passes: undefined,
  })
  return outcome
}

async function takeSteps(drain: Drain): Promise<void> {
  const { target, context, progress, options, creator } = drain
  if (progress.state.step === 'evict') await emptyNode(drain)
  if (progress.state.step === 'evict' || progress.state.step === 'create') {
    await creator?.createAndAwait(drain)
    await progress.advance('await')
  }
  if (progress.state.step === 'await') {
    await whileNodeExists(awaitNode(drain))
    if (options.uncordon) await progress.advance('uncordon')
    else await readCordoned(target, context)
  }
  if (progress.state.step === 'uncordon') {
    await whileNodeExists(awaitReady(target, context))
    if (progress.fields.changes?.length) await uncordon(target, context, progress)
  }
}

async function awaitNode({ target, context, progress, options, rule, creator }: Drain): Promise<void> {
  if (options.waitForReboot) await awaitReboot(target, context, progress.state.bootId)
  if (!creator && rule.for.length) await awaitDone(target, context, rule, {})
}

/** Tells the deletion of the node from that of the created object. */
function whileNodeExists(wait: Promise<void>): Promise<void> {
  return wait.catch((error: unknown) => {
    throw error instanceof TargetFailure && error.reason === 'Deleted' ? nodeDeleted() : error
  })
}

/** A failed node is out of service until someone looks at it, so it goes on counting against the cap. */
function keepingSlot({ reason, message }: TargetFailure): TargetFailure {
  const isClosed = reason !== 'Uncordoned' && reason !== 'NodeDeleted'
  return new TargetFailure(reason, isClosed ? `${message}. The node stays cordoned` : message, { ended: false })
}

async function tryTheRest(drain: Drain): Promise<Success> {
  const { target, context, progress, options, creator } = drain
  const closes = progress.state.changed
  const { count, refusal } = await tryEmptying(drain)
  await creator?.createAndAwait(drain)
  const effects = [
    closes && 'cordoned',
    count && `${plural(count, 'pod')} ${options.disableEviction ? 'deleted' : 'evicted'}`,
    refusal && `after a wait (${refusal.message})`,
    creator && `${target.creates?.resource.kind} created`,
    closes && options.uncordon && 'uncordoned',
  ].filter(Boolean)
  if (!effects.length) return 'unchanged'
  context.preview(effects.join(', '))
  return 'changed'
}
