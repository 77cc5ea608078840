import { isOver } from '../../api/batch.ts'
import { findRunner } from '../../client/state-folder.ts'
import { findUndo } from '../../client/undone.ts'
import { statusLines, undoneText } from '../../ui/batch-text.ts'
import { commandsOf, namedBatch } from '../connection.ts'
import { EXIT } from '../exit.ts'
import type { Invocation } from '../invocation.ts'
import { batchResourceName, printResult } from '../output.ts'

export async function run(invocation: Invocation): Promise<number> {
  const { session, batch } = await namedBatch(invocation)
  const lines = statusLines(batch, Date.now())
  const undo = isOver(batch) && (await findUndo(session, batch))
  if (undo) lines.push(`It ${undoneText(undo)}.`)
  if (session.inProcess && !isOver(batch) && !findRunner(batch.metadata.name)) {
    lines.push(`No process is running it. To go on: ${commandsOf(invocation, session)('resume', batch)}`)
  }
  printResult(invocation, { document: batch, names: [batchResourceName(batch)], lines })
  return EXIT.ok
}
