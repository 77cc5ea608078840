import { holdsSlot, targetTimeout } from '../actions/policy.ts'
import { qualifiedName } from '../api/causes.ts'
import type { BatchSpec } from '../api/spec.ts'
import type { Kube, Request, Response } from '../kube/client.ts'
import { isConflict, isTransient } from '../kube/errors.ts'
import type { Pacer } from '../kube/pacer.ts'
import { parseAnswer, parseWarnings } from '../kube/status.ts'
import type { Change } from '../match/changes.ts'
import type { Identity, Target } from '../records/plan.ts'
import { fitsInSegment } from '../records/segments.ts'
import type { Filter, Handler, TargetContext } from '../target/context.ts'
import { TargetFailure } from '../target/context.ts'
import { parseExact, sameJson } from '../text/json.ts'
import { describeWarning, safeMessage } from './errors.ts'
import type { Journal } from './journal.ts'
import { existedSince, observe, PODS_FORBIDDEN } from './observe.ts'
import type { Retrier } from './patience.ts'
import { retryPolicy } from './retry-policy.ts'
import type { Schemas } from './schemas.ts'
import type { CheckpointFlusher } from './scribe.ts'

/** Given for a dry run: every write is sent as one, and what it would do is told here. */
export type Preview = (target: Identity, effect: string | Change[]) => void

/** What the targets of one page share. */
export interface Desk {
  kube: Kube
  spec: BatchSpec
  round: number
  journal: Journal
  scribe: CheckpointFlusher
  pacer: Pacer
  patience: Retrier
  schemas: Schemas
  /** The targets around this one in the plan. */
  neighbours(index: number): Promise<Target[]>
  inputValues?: Handler['inputValues']
  filter?: Filter
  preview?: Preview
  /** Ends the wait for an object. */
  leave: AbortSignal
  /** Stops requests that have not been sent. */
  gate: { closed: AbortSignal; pass(): Promise<void> }
}

export function contextFor(
  desk: Desk,
  target: Target,
  index: number,
  measured?: (bytes: number) => void,
): TargetContext {
  const { kube, journal, scribe, pacer, gate, round, preview } = desk
  const warned = new Set<string>()
  let lastError: unknown

  /** An error that one target keeps getting says nothing about the server's load, and must not slow the others. */
  function isStrain(error: unknown): boolean {
    const retry = retryPolicy(error)
    const mayBeItsOwn = retry.kind === 'untilIsolated' && retry.by === 'read'
    return isTransient(error) && retry.kind !== 'never' && !(mayBeItsOwn && isTransient(lastError))
  }

  async function send<T>(request: Request): Promise<T> {
    const sendOnce = async (): Promise<Response> => {
      await gate.pass()
      return kube.send({ ...(preview ? asDryRun(request) : request), retries: 0 })
    }
    // After a conflict, time in the queue between the read and the write would only bring the next one.
    const { text, headers } = await pacer
      .run(sendOnce, gate.closed, { urgent: isConflict(lastError), isStrain })
      .catch((error: unknown) => {
        lastError = error
        measured?.(0)
        throw error
      })
    measured?.(text.length)
    for (const warning of parseWarnings(headers.warning).filter((one) => !warned.has(one))) {
      warned.add(warning)
      journal.warn(describeWarning(warning, target, desk.inputValues?.(target)))
    }
    return parseAnswer<T>(request.path, text, request.metadataOnly ? undefined : parseExact)
  }

  return {
    round,
    dryRun: Boolean(preview),
    filter: desk.filter,
    get intent() {
      return journal.intentOf(index)
    },

    send,
    schema: (resource) => desk.schemas.find(resource),

    async recordIntent(intent) {
      if (!fitsInSegment(intent))
        throw new TargetFailure('TooLarge', 'its earlier and new values exceed 900 kB, so they cannot be stored')
      measured?.(JSON.stringify(intent).length)
      if (preview) return
      journal.setIntent(index, { ...intent, round })
      // From here on it may be in progress, so the next worker must take it up before any other.
      if (holdsSlot(desk.spec) && journal.notes.awaiting?.index !== index)
        journal.note({ awaiting: { index }, subject: qualifiedName(target) })
      await scribe.saved()
    },
    amendIntent(intent) {
      const amended = { ...intent, round }
      if (!preview && fitsInSegment(intent) && !sameJson(amended, journal.intentOf(index)))
        journal.setIntent(index, amended)
    },
    withdrawIntent() {
      if (journal.intentOf(index)) journal.note({ awaiting: undefined })
      journal.setIntent(index, null)
    },

    async observe(object, judge, options) {
      if (preview) return
      desk.patience.recovered()
      const { awaiting } = journal.notes
      const since = (awaiting?.index === index && awaiting.since) || Date.now()
      if (holdsSlot(desk.spec)) {
        journal.note({ awaiting: { index, since }, subject: qualifiedName(target) })
        scribe.saveNow()
      }
      pacer.spend()
      await observe(kube, object, judge, {
        since,
        timeoutMs: targetTimeout(desk.spec),
        signal: desk.leave,
        withPods: options?.withPods,
        onPodProblem: (problem) =>
          journal.note({
            blocked: problem && { reason: problem.reason, message: `${qualifiedName(object)}: ${problem.message}` },
          }),
        onPodsForbidden() {
          if (!warned.has(PODS_FORBIDDEN))
            journal.warn({ ...describeWarning(PODS_FORBIDDEN, target), reason: 'PodsForbidden' })
          warned.add(PODS_FORBIDDEN)
        },
        onTrouble: (error) =>
          journal.note({ blocked: error && { reason: 'CannotWatch', message: safeMessage(error, object) } }),
      })
    },
    existedSince: (object, resourceVersion) => existedSince(kube, object, resourceVersion, desk.leave),
    preview: (effect) => preview?.(target, effect),
  }
}

function asDryRun(request: Request): Request {
  if (!request.method || request.method === 'GET') return request
  // A delete that has a body takes its options from there alone, and would ignore the query.
  const body = request.method === 'DELETE' ? { ...(request.body as object), dryRun: ['All'] } : request.body
  return { ...request, body, query: { ...request.query, dryRun: 'All' } }
}
