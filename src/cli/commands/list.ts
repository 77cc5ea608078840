import { expectWords } from '../../actions/command.ts'
import { listBatches } from '../../client/find.ts'
import { table } from '../../text/table.ts'
import { listRows } from '../../ui/batch-text.ts'
import { writeLines } from '../../ui/terminal.ts'
import { locate } from '../connection.ts'
import { EXIT } from '../exit.ts'
import type { Invocation } from '../invocation.ts'
import { batchResourceName, printResult } from '../output.ts'

export async function run(invocation: Invocation): Promise<number> {
  expectWords(invocation, 0)
  const { session, namespace } = await locate(invocation)
  const withNamespace = Boolean(invocation.flags.switch('all-namespaces'))
  const items = await listBatches(session, withNamespace ? undefined : namespace)
  if (!items.length)
    writeLines(invocation.streams.stderr, [
      `No batches${session.inProcess || withNamespace ? '' : ` in namespace ${namespace}`}.`,
    ])
  const lines = items.length ? table(listRows(items, { now: Date.now(), withNamespace })).split('\n') : []
  printResult(invocation, {
    document: { apiVersion: 'v1', kind: 'List', items },
    names: items.map(batchResourceName),
    lines,
  })
  return EXIT.ok
}
