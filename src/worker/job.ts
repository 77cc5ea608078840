import type { Attempt } from '../api/names.ts'
import type { Checkpoint } from '../records/checkpoint.ts'
import { RecordError } from '../records/codec.ts'
import { workOnAttempt } from './attempt.ts'
import { BatchWatch } from './batch-watch.ts'
import { Superseded } from './checkpoint-writer.ts'
import { awaitNextPage } from './hand-over.ts'
import type { AttemptOptions, JobState } from './worker.ts'

export interface JobOptions extends AttemptOptions {
  onStart?(attempt: Attempt): void
  /** With no result, the attempt was no longer wanted. */
  onEnd?(result: Checkpoint | undefined): void
}

/** Works on the attempt that the Job was created for, and then on each page that the coordinator hands to it. */
export async function runJob({ onStart, onEnd, ...options }: JobOptions): Promise<void> {
  const { store, attempt: origin, signal } = options
  onStart?.(origin)
  const watch = await BatchWatch.start(store, origin.batch, signal)
  const job: JobState = { watch, takesMorePages: true }
  let withdrawn: Promise<unknown> = Promise.resolve()
  try {
    for (let attempt: Attempt | undefined = origin; attempt; ) {
      const ended = await workOnAttempt({ ...options, attempt }, job)
      onEnd?.(ended?.result)
      if (!ended?.result.wantsNext) return
      attempt = await awaitNextPage(watch, origin, attempt)
      // The next page does not wait for this write.
      await withdrawn
      withdrawn = ended.writer.withdrawRequest().catch(ignoreIfFinal)
      withdrawn.catch(() => watch.close())
      if (attempt) onStart?.(attempt)
    }
  } finally {
    watch.close()
    await withdrawn
  }
}

/** The page is done, so a checkpoint that has since been taken over or lost is no longer this Job's concern. */
function ignoreIfFinal(error: unknown): void {
  if (!(error instanceof Superseded || error instanceof RecordError)) throw error
}
