import { pMapIterable } from 'p-map'
import type { Batch } from '../../api/batch.ts'
import { wellFormed } from '../../api/batch.ts'
import { taskId } from '../../api/names.ts'
import { allPages, pagesIn } from '../../api/page-set.ts'
import { reverse } from '../../match/changes.ts'
import { MARKS } from '../../records/checkpoint.ts'
import { RecordError } from '../../records/codec.ts'
import { readPageCheckpoint } from '../../records/continuity.ts'
import { openPage } from '../../records/page.ts'
import type { PlanHeader, Target } from '../../records/plan.ts'
import { readHeader } from '../../records/plan.ts'
import { adoptLaterIntents, openSegments } from '../../records/segments.ts'
import type { Store } from '../../records/store.ts'
import { InputError } from '../../text/input-error.ts'
import type { UndoOptions } from '../definition.ts'
import type { Planner, Scope } from '../planner.ts'

const UNTOUCHED = [MARKS.unchanged, MARKS.skipped, MARKS.gone]

type Undone = Pick<UndoOptions, 'of' | 'subresource'>

export async function planUndo(
  { store, batchNamespace }: Scope,
  options: Undone & { batch: string },
  optionsFor: (batch: Batch) => Undone,
): Promise<Planner> {
  const found = await store.getBatch(batchNamespace, options.batch)
  if (!found) throw new InputError(`there is no batch ${options.batch} to undo in namespace ${batchNamespace}`)
  const batch = wellFormed(found)
  const { of, subresource } = optionsFor(batch)
  if (of !== options.of || subresource !== options.subresource) {
    throw new InputError(
      `batch ${options.batch} did ${of}${subresource ? ` on ${subresource}` : ''}, which action.undo must say`,
    )
  }
  const header = await readPlanToUndo(store, batch)
  return {
    reach: { written: header.resources, sources: [], namespaces: header.namespaces },
    unselectedTargets: () => targetsToRestore(store, batch, header),
  }
}

export function readPlanToUndo(store: Store, { metadata, status }: Batch): Promise<PlanHeader> {
  const digest = status.work?.plan?.digest
  if (!digest) throw new InputError(`batch ${metadata.name} never had a plan, so it changed nothing`)
  return readHeader(store, metadata, digest)
}

/** Every target that the batch may have written, also one that then failed or whose worker died, with its way back. */
async function* targetsToRestore(
  store: Store,
  { metadata: batch, status }: Batch,
  header: PlanHeader,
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
