import { pMapIterable } from 'p-map'
import { type ActionOptions, actionName } from '../api/action.ts'
import { type Batch, isOver, wellFormed } from '../api/batch.ts'
import { taskId } from '../api/names.ts'
import { allPages, pagesIn } from '../api/page-set.ts'
import { undoableAs } from '../api/traits.ts'
import { reverse } from '../match/changes.ts'
import { MARKS } from '../records/checkpoint.ts'
import { RecordError } from '../records/codec.ts'
import { readPageCheckpoint } from '../records/continuity.ts'
import { openPage } from '../records/page.ts'
import { type PlanHeader, readHeader, type Target } from '../records/plan.ts'
import { adoptLaterIntents, openSegments } from '../records/segments.ts'
import type { Store } from '../records/store.ts'
import { InputError } from '../text/input-error.ts'

export interface Original {
  batch: Batch
  header: PlanHeader
}

const UNTOUCHED = [MARKS.unchanged, MARKS.skipped, MARKS.gone]

/** The action that undoes this batch. */
export function undoOf(batch: Batch): Omit<ActionOptions['undo'], 'wait'> {
  const { metadata, spec } = batch
  const of = undoableAs(spec)
  if (!of)
    throw new InputError(`${actionName(spec.action)} cannot be undone: only label, annotate, patch and scale can`)
  if (!isOver(batch)) throw new InputError(`batch ${metadata.name} has not ended`, 'Wait for it, or cancel it first.')
  return { batch: metadata.name, of, subresource: (spec.action.patch ?? spec.action.undo)?.subresource }
}

export async function readOriginal(store: Store, namespace: string, options: ActionOptions['undo']): Promise<Original> {
  const found = await store.getBatch(namespace, options.batch)
  if (!found) throw new InputError(`there is no batch ${options.batch} to undo in namespace ${namespace}`)
  const batch = wellFormed(found)
  const { of, subresource } = undoOf(batch)
  if (of !== options.of || subresource !== options.subresource) {
    throw new InputError(
      `batch ${options.batch} did ${of}${subresource ? ` on ${subresource}` : ''}, which action.undo must say`,
    )
  }
  const digest = batch.status.work?.plan?.digest
  if (!digest) throw new InputError(`batch ${options.batch} never had a plan, so it changed nothing`)
  return { batch, header: await readHeader(store, batch.metadata, digest) }
}

/** Every target that the batch may have written, also one that then failed or whose worker died, with its way back. */
export async function* reversals(
  store: Store,
  { batch: { metadata: batch, status }, header }: Original,
): AsyncGenerator<Target> {
  const { work } = status
  if (!work?.plan) return
  let changed = 0
  const pages = pMapIterable(
    pagesIn(allPages(work.plan.pages)),
    async (page) => {
      const { checkpoint } = (await readPageCheckpoint(store, batch, work, page)) ?? {}
      if (!checkpoint) return undefined
      const { outcomes, state } = checkpoint
      changed += outcomes.split(MARKS.changed).length - 1
      const segments = { store, batch, task: taskId({ kind: 'page', page }), secret: header.secretIntents }
      if (state === 'working') await adoptLaterIntents(segments, checkpoint)
      if (!checkpoint.intents.some(([, total]) => total)) return undefined
      const intents = await openSegments(segments, checkpoint, 'intents')
      return { outcomes, intents, targets: await openPage(store, batch, header, page) }
    },
    { concurrency: 3 },
  )
  for await (const page of pages) {
    for (let index = 0; page && index < page.targets.size; index++) {
      if (UNTOUCHED.includes(page.outcomes[index] ?? '')) continue
      const changes = (await page.intents.get(index))?.changes
      if (!changes?.length) continue
      const { resource, namespace, name, uid } = await page.targets.at(index)
      yield { resource, namespace, name, uid, resourceVersion: '', changes: reverse(changes) }
    }
  }
  const expected = status.targets?.changed ?? 0
  if (changed < expected) {
    throw new RecordError(
      `batch ${batch.name} changed ${expected} targets, and its checkpoints list ${changed}: some were deleted or altered`,
    )
  }
}
