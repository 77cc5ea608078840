import { isOver } from '../../api/batch.ts'
import { plural } from '../../text/count.ts'
import { switchFlag } from '../../text/flags.ts'
import { writeLines } from '../../ui/terminal.ts'
import { defineCommand, TAKES_BATCH } from '../command.ts'
import { findNamedBatch } from '../connection.ts'
import { EXIT } from '../exit.ts'
import { NAMESPACE_FLAGS } from '../flags.ts'

export const logs = defineCommand({
  name: 'logs',
  ...TAKES_BATCH,
  summary: "Show the output of a batch's Jobs, labelled by target",
  flags: { follow: switchFlag({ short: 'f', describe: 'Go on until the batch ends' }), ...NAMESPACE_FLAGS },
  async run(invocation, { follow }) {
    const { awaitResult } = await import('../../client/batches/events.ts')
    const { followLogs, readLogs } = await import('../../client/batches/logs.ts')
    const { session, batch } = await findNamedBatch(invocation)
    const { stdout, stderr } = invocation.streams
    const signal = invocation.catchInterrupt()
    const onLine = (label: string, line: string): void =>
      writeLines(stdout, [`[${label}] ${line.replaceAll('\t', '    ')}`])
    if (follow && !isOver(batch)) {
      const ended = awaitResult(session.store, batch, { signal, patient: true, onEvent() {} })
      await followLogs(session.kube, batch, { signal, onLine }, ended)
    } else {
      const shown = await readLogs(session.kube, batch, { signal, onLine })
      const { succeeded = 0, failed = 0 } = batch.status.pages ?? {}
      const pages = plural(succeeded + failed, 'finished page')
      if (shown < succeeded + failed)
        writeLines(stderr, [`Only the latest Jobs are kept: these cover ${shown} of ${pages}.`])
    }
    return signal.aborted ? EXIT.interrupted : EXIT.ok
  },
})
