import { pMapIterable } from 'p-map'
import type { Batch, BatchRef } from '../api/batch.ts'
import { OUTCOMES, type Outcome } from '../api/counts.ts'
import { taskId } from '../api/names.ts'
import { allPages, pagesIn } from '../api/page-set.ts'
import { type Checkpoint, MARKS, PENDING } from './checkpoint.ts'
import { readPageCheckpoint } from './continuity.ts'
import type { Output } from './output.ts'
import { openPage } from './page.ts'
import type { PlanHeader, Target } from './plan.ts'
import { openSegments } from './segments.ts'
import type { Store } from './store.ts'

export interface TargetOutput {
  target: Target
  page: number
  outcome: Outcome
  output: Output
}

/** Gives the output of a page's target by its index. Reading any takes the right to get Secrets. */
export async function openOutputs(
  store: Store,
  batch: BatchRef,
  task: string,
  checkpoint: Checkpoint,
): Promise<(index: number) => Promise<Output | undefined>> {
  const segments = await openSegments({ store, batch, task, secret: true }, checkpoint, 'outputs')
  return async (index) => {
    const mark = checkpoint.outcomes[index] ?? PENDING
    const stored = mark === PENDING ? undefined : await segments.get(index)
    if (!stored) return undefined
    const { round, ...output } = stored
    // After a retry, a failed try's output must not pass for that of a later try, which ran nothing.
    const isPresent = mark === MARKS.changed || (mark === MARKS.failed && round === checkpoint.round)
    return isPresent ? output : undefined
  }
}

/** Every target that has an outcome and an output, in the plan's order. */
export async function* readOutputs(
  store: Store,
  { metadata: batch, status: { work } }: Batch,
  header: PlanHeader,
  onlyPages?: Iterable<number>,
): AsyncGenerator<TargetOutput> {
  if (!work?.plan) return
  const pages = pMapIterable(
    onlyPages ?? pagesIn(allPages(work.plan.pages)),
    async (number) => {
      const { checkpoint } = (await readPageCheckpoint(store, batch, work, number)) ?? {}
      if (!checkpoint?.outputs?.length) return undefined
      const outputAt = await openOutputs(store, batch, taskId({ kind: 'page', page: number }), checkpoint)
      return { number, marks: checkpoint.outcomes, outputAt, targets: await openPage(store, batch, header, number) }
    },
    { concurrency: 3 },
  )
  for await (const page of pages) {
    for (let index = 0; page && index < page.targets.size; index++) {
      const outcome = OUTCOMES.find((one) => MARKS[one] === page.marks[index])
      const output = await page.outputAt(index)
      if (outcome && output) yield { target: await page.targets.at(index), page: page.number, outcome, output }
    }
  }
}
