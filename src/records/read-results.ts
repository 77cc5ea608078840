// What became of every target of a batch, joined from its plan, checkpoints, failures, intents and outputs.
import { pMapIterable } from 'p-map'
import type { Batch, BatchRef } from '../api/batch.ts'
import { taskId } from '../api/names.ts'
import type { Work } from '../api/status.ts'
import type { TargetResult } from '../api/target-result.ts'
import { resourceName } from '../kube/paths.ts'
import { outcomeAt } from './checkpoint.ts'
import { RecordError } from './codec.ts'
import { readPageCheckpoint } from './continuity.ts'
import { outputText } from './output.ts'
import { openPage } from './page.ts'
import { listPageSizes, type PlanHeader, readParts, type Target, unpackPart } from './plan.ts'
import { openOutputs } from './read-outputs.ts'
import { adoptLaterIntents, openSegments } from './segments.ts'
import type { Store } from './store.ts'
import { wasWritten } from './written.ts'

/** Its `changes` hold the values as they are stored, secret ones too. */
export type PlannedResult = TargetResult & { target: Target; page?: number }

export interface ResultOptions {
  /** Only the targets with these outcomes. */
  outcomes?: TargetResult['outcome'][]
  /** Only this target, for which no other page is read. */
  only?: { page: number; index: number }
  /** Told when changes or outputs cannot be read. It throws the error, or returns to go on without them. */
  onUnreadable?(error: unknown): void
}

type Details = Omit<TargetResult, 'resource' | 'namespace' | 'name' | 'uid'> & { createdUid?: string }

interface PageResults {
  /** Absent if no target of it has been started. */
  number?: number
  size: number
  /** Undefined if the target's outcome was not asked for. */
  at(index: number): Promise<Details | undefined>
}

const NOT_FOUND: Details = { outcome: 'gone', reason: 'NotFound', message: 'it did not exist when the plan was made' }
const UNFINISHED = { reason: 'InProgress', message: 'it has been written, and its outcome is not known yet' }
const UNDER_WAY = { reason: 'InProgress', message: 'its write may have been sent, and its outcome is not known yet' }

/** In the plan's order. Memory holds one part of the plan and the records of a few pages. */
export function readResults(
  store: Store,
  { metadata: batch, status: { work } }: Batch,
  header: PlanHeader,
  options: ResultOptions = {},
): AsyncGenerator<PlannedResult> {
  async function* readOne({ page, index }: { page: number; index: number }): AsyncGenerator<PlannedResult> {
    const { size, at } = await openPage(store, batch, header, page)
    const results = work && (await openPageResults(store, batch, work, header, page, size, options))
    const details = await (results ?? pendingPage(size, options)).at(index)
    if (details) yield toResult(await at(index), details, results?.number)
  }
  if (options.only) return readOne(options.only)
  const pages = pMapIterable(
    listPageSizes(header),
    async (size, page) =>
      (work && (await openPageResults(store, batch, work, header, page, size, options))) ?? pendingPage(size, options),
    { concurrency: 3 },
  )
  return joinWithPlan(header, readParts(store, batch, header), pages, options)
}

/** The results of a plan that has not been run. */
export function pendingResults({
  header,
  parts,
}: {
  header: PlanHeader
  parts: Iterable<Buffer>
}): AsyncGenerator<PlannedResult> {
  const total = header.pages.reduce((sum, [size, repeats]) => sum + size * repeats, 0)
  return joinWithPlan(header, parts, [pendingPage(total, {})], {})
}

async function* joinWithPlan(
  header: PlanHeader,
  parts: AsyncIterable<Buffer> | Iterable<Buffer>,
  pages: AsyncIterable<PageResults> | PageResults[],
  options: ResultOptions,
): AsyncGenerator<PlannedResult> {
  const targets = (async function* () {
    for await (const part of parts) yield* unpackPart(header, part)
  })()
  for await (const page of pages) {
    for (let index = 0; index < page.size; index++) {
      const { value: target } = await targets.next()
      if (!target) throw new RecordError('the plan has fewer targets than its pages')
      const details = await page.at(index)
      if (details) yield toResult(target, details, page.number)
    }
  }
  // Named objects that did not exist come after the last page.
  if (isWanted('gone', options)) for await (const target of targets) yield toResult(target, NOT_FOUND)
}

function toResult(target: Target, { createdUid, ...details }: Details, page?: number): PlannedResult {
  const { resource, namespace, name, uid } = target
  return { target, page, resource: resourceName(resource), namespace, name, uid: createdUid ?? uid, ...details }
}

function isWanted(outcome: TargetResult['outcome'], { outcomes }: ResultOptions): boolean {
  return outcomes?.includes(outcome) ?? true
}

function pendingPage(size: number, options: ResultOptions): PageResults {
  return { size, at: async () => (isWanted('pending', options) ? { outcome: 'pending' } : undefined) }
}

async function openPageResults(
  store: Store,
  batch: BatchRef,
  work: Work,
  header: PlanHeader,
  page: number,
  size: number,
  options: ResultOptions,
): Promise<PageResults | undefined> {
  const { checkpoint } = (await readPageCheckpoint(store, batch, work, page)) ?? {}
  if (!checkpoint) return undefined
  const outcomes = Array.from({ length: size }, (_, index) => outcomeAt(checkpoint, index, work.round))
  if (!outcomes.some((outcome) => isWanted(outcome, options))) return { size, at: async () => undefined }

  function unlessUnreadable<T>(reading: Promise<T>): Promise<T | undefined> {
    const { onUnreadable } = options
    return onUnreadable ? reading.catch((error: unknown) => void onUnreadable(error)) : reading
  }
  const task = taskId({ kind: 'page', page })
  const segments = { store, batch, task, secret: header.secretIntents }
  if (checkpoint.state === 'working') await unlessUnreadable(adoptLaterIntents(segments, checkpoint))
  const failures = await openSegments(segments, checkpoint, 'failures')
  const intents = await unlessUnreadable(openSegments(segments, checkpoint, 'intents'))
  const outputAt = await unlessUnreadable(openOutputs(store, batch, task, checkpoint))

  async function at(index: number): Promise<Details | undefined> {
    const outcome = outcomes[index] ?? 'pending'
    if (!isWanted(outcome, options)) return undefined
    if (outcome === 'unchanged' || outcome === 'skipped' || outcome === 'gone') return { outcome }
    const intent = await intents?.get(index)
    const written: Details = {
      outcome,
      written: outcome === 'changed' || (checkpoint && wasWritten(checkpoint, index, intent)),
      changes: intent?.changes,
      createdUid: intent?.applied?.uid,
    }
    if (outcome === 'pending') return { ...written, ...(intent && (written.written ? UNFINISHED : UNDER_WAY)) }
    const failure = outcome === 'failed' ? await failures.get(index) : undefined
    if (outcome === 'failed' && !failure)
      throw new RecordError(`the records of ${task} lack a failure that its checkpoint lists`)
    const output = await outputAt?.(index)
    return {
      ...written,
      reason: failure?.reason,
      message: failure?.message ?? intent?.differences,
      output: output && outputText(output),
    }
  }
  return { number: page, size, at }
}
