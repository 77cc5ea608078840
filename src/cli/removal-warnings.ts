import pMap from 'p-map'
import { holdsBackup } from '../actions/policy.ts'
import type { LocatedBatch } from '../client/batches/locate.ts'
import { writeLines } from '../ui/terminal.ts'
import type { Invocation } from './command.ts'

/** Prints what would be lost with these batches, also under --yes. Resolves to whether there is anything. */
export async function warnOfLosses({ streams }: Invocation, batches: LocatedBatch[]): Promise<boolean> {
  const { describeHalfDone } = await import('../client/batches/half-done.ts')
  const halfDone = await pMap(batches, ({ session, batch }) => describeHalfDone(session, batch), { concurrency: 4 })
  const backups = batches.filter(({ batch }) => holdsBackup(batch)).map(({ batch }) => batch.metadata.name)
  const lines = halfDone.flat()
  if (backups.length)
    lines.push(
      `Warning: ${backups.join(', ')} may hold the only copy of deleted objects. "kubectl concur backup NAME" prints it.`,
    )
  if (lines.length) writeLines(streams.stderr, lines)
  return lines.length > 0
}
