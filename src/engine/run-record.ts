import { mergeCauses, toCause } from '../api/causes.ts'
import { noCounts } from '../api/counts.ts'
import { pageNumber } from '../api/names.ts'
import { resourceName } from '../kube/paths.ts'
import { type Checkpoint, MARKS, readCheckpoint, takeOver } from '../records/checkpoint.ts'
import { pack } from '../records/codec.ts'
import { readPage } from '../records/page.ts'
import { readHeader } from '../records/plan.ts'
import { appendSegments, type Entry } from '../records/segments.ts'
import type { Store } from '../records/store.ts'
import type { Step } from './steps.ts'

/** A `run` Job has no rights on records, so the engine writes the checkpoint that a worker would have. */
export async function recordRun(
  store: Store,
  { batch, job, digest, failure }: Extract<Step, { kind: 'recordRun' }>,
): Promise<Checkpoint> {
  const { task, round, attempt } = job
  const previous = await readCheckpoint(store, batch, task)
  if (previous && previous.checkpoint.round >= round) return previous.checkpoint

  const targets = await readPage(store, batch, await readHeader(store, batch, digest), pageNumber(task) ?? 0)
  const outcome = failure ? 'failed' : 'changed'
  const failures = failure
    ? targets.map(
        ({ resource, namespace, name }, index): Entry<'failures'> => [
          index,
          { resource: resourceName(resource), namespace, name, ...failure },
        ],
      )
    : []
  const checkpoint: Checkpoint = {
    ...takeOver(undefined, job, `r${round}a${attempt}`),
    state: 'done',
    outcomes: MARKS[outcome].repeat(targets.length),
    counts: { ...noCounts(), [outcome]: targets.length },
    causes: mergeCauses(failures.map(([, one]) => toCause(one))),
  }
  await appendSegments({ store, batch, task, secret: false }, checkpoint, 'failures', failures)
  await store.putRecord(batch, task, pack(checkpoint), { version: previous?.version })
  return checkpoint
}
