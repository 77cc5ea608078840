import { pMapIterable } from 'p-map'
import type { Batch } from '../api/batch.ts'
import { OUTCOMES } from '../api/counts.ts'
import { taskId } from '../api/names.ts'
import { allPages, pagesIn } from '../api/page-set.ts'
import type { TargetResult } from '../api/target-result.ts'
import type { Resource } from '../kube/paths.ts'
import { resourceName } from '../kube/paths.ts'
import type { BackupRef } from './backup-reader.ts'
import { MARKS } from './checkpoint.ts'
import { RecordError } from './codec.ts'
import { readPageCheckpoint } from './continuity.ts'
import { openPage } from './page.ts'
import type { PlanHeader } from './plan.ts'
import { adoptLaterIntents, type Intent, openSegments } from './segments.ts'
import type { Store } from './store.ts'

/** Every target that the batch may have written, also one that then failed or whose worker died, with its changes. */
export async function* readWrittenTargets(
  store: Store,
  { metadata: batch, status }: Batch,
  header: PlanHeader,
): AsyncGenerator<
  TargetResult & { type: Resource; page: number } & Pick<Intent, 'applied' | 'beforeWrite' | 'coupled'> & {
      backup?: BackupRef
    }
> {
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
      return { number: page, outcomes, intents, targets: await openPage(store, batch, header, page) }
    },
    { concurrency: 3 },
  )
  for await (const page of pages) {
    for (let index = 0; page && index < page.targets.size; index++) {
      const outcome = OUTCOMES.find((one) => MARKS[one] === page.outcomes[index]) ?? 'pending'
      if (outcome === 'unchanged' || outcome === 'skipped') continue
      const { changes, coupled, applied, beforeWrite, backup } = (await page.intents.get(index)) ?? {}
      const segment = backup && page.intents.locate(index)
      // Of an object that is gone, only a backup is of any use.
      if (!segment && (outcome === 'gone' || (!changes?.length && !applied))) continue
      const { resource: type, namespace, name, uid } = await page.targets.at(index)
      yield {
        resource: resourceName(type),
        type,
        page: page.number,
        namespace,
        name,
        uid: applied?.uid ?? uid,
        outcome,
        changes,
        coupled,
        applied,
        beforeWrite,
        backup: segment && { batch: { name: batch.name, uid: batch.uid }, segment, index },
      }
    }
  }
  const expected = status.targets?.changed ?? 0
  if (changed < expected) {
    throw new RecordError(
      `batch ${batch.name} changed ${expected} targets, and its checkpoints list ${changed}: some were deleted or altered`,
    )
  }
}
