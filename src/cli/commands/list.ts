import { expectWords } from '../../actions/command.ts'
import { listBatches } from '../../client/batches/find.ts'
import { switchFlag } from '../../text/flags.ts'
import { writeLines } from '../../ui/terminal.ts'
import { defineCommand } from '../command.ts'
import { locateBatches } from '../connection.ts'
import { EXIT } from '../exit.ts'
import { LOCATION_FLAGS, OUTPUT } from '../flags.ts'
import { batchResourceName, printResult } from '../output.ts'

export const list = defineCommand({
  name: 'list',
  summary: 'List batches',
  flags: {
    'all-namespaces': switchFlag({ short: 'A', describe: 'Those of every namespace' }),
    output: OUTPUT,
    ...LOCATION_FLAGS,
  },
  async run(invocation, { 'all-namespaces': withNamespace = false }) {
    const { table } = await import('../../text/table.ts')
    const { listRows } = await import('../../ui/status-text.ts')
    expectWords(invocation, 0)
    const { session, namespace } = await locateBatches(invocation)
    const items = await listBatches(session, withNamespace ? undefined : namespace)
    const place = session.traits.hasJobs && !withNamespace ? ` in namespace ${namespace}` : ''
    if (!items.length) writeLines(invocation.streams.stderr, [`No batches${place}.`])
    const lines = items.length ? table(listRows(items, { now: Date.now(), withNamespace })).split('\n') : []
    const names = items.map(batchResourceName)
    await printResult(invocation, { document: { apiVersion: 'v1', kind: 'List', items }, names, lines })
    return EXIT.ok
  },
})
