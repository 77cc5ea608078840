import { pMapIterable } from 'p-map'
import type { Batch } from '../api/batch.ts'
import type { Failure } from '../api/causes.ts'
import { taskId } from '../api/names.ts'
import { pagesIn, union } from '../api/page-set.ts'
import { type Checkpoint, MARKS } from './checkpoint.ts'
import { RecordError } from './codec.ts'
import { readPageCheckpoint } from './continuity.ts'
import { openSegments } from './segments.ts'
import type { Store } from './store.ts'

export interface LocatedFailure {
  failure: Failure
  task: string
  /** The target's index in its page. */
  index: number
  checkpoint: Checkpoint
}

/** Every target that has failed in the batch's present round, in the plan's order. */
export async function* locateFailures(
  store: Store,
  { metadata: batch, status: { work } }: Batch,
): AsyncGenerator<LocatedFailure> {
  if (!work) return
  const unfinished = work.tasks.filter(({ counts }) => counts?.failed).map(({ page }) => String(page))

  const pages = pMapIterable(
    pagesIn(union(work.failed, ...unfinished)),
    async (page) => {
      const task = taskId({ kind: 'page', page })
      const { checkpoint } = (await readPageCheckpoint(store, batch, work, page)) ?? {}
      if (checkpoint?.round !== work.round) return undefined
      const failures = await openSegments({ store, batch, task, secret: false }, checkpoint, 'failures')
      return { task, checkpoint, outcomes: checkpoint.outcomes, failures }
    },
    { concurrency: 4 },
  )
  for await (const page of pages) {
    for (let index = 0; page && index < page.outcomes.length; index++) {
      if (page.outcomes[index] !== MARKS.failed) continue
      const failure = await page.failures.get(index)
      if (!failure) throw new RecordError(`the records of ${page.task} lack a failure that its checkpoint lists`)
      yield { failure, task: page.task, index, checkpoint: page.checkpoint }
    }
  }
}
