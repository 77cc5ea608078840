import { expectWords } from '../../actions/command.ts'
import { countRemovable, SETUP_TIMEOUT_MS, uninstall } from '../../client/installation.ts'
import { plural } from '../../text/count.ts'
import { writeLines } from '../../ui/terminal.ts'
import { confirm } from '../confirm.ts'
import { sessionOf } from '../connection.ts'
import { EXIT } from '../exit.ts'
import type { Invocation } from '../invocation.ts'

export async function run(invocation: Invocation): Promise<number> {
  expectWords(invocation, 0)
  const { flags, streams } = invocation
  const timeoutMs = flags.milliseconds('timeout') || SETUP_TIMEOUT_MS
  const session = await sessionOf(invocation)
  const { context } = session.kube
  const batches = await countRemovable(session)
  await confirm(
    invocation,
    `Remove concur from ${context}, with ${plural(batches, 'finished batch')} and their undo records?`,
  )
  await uninstall(session, timeoutMs, ({ kind, metadata }, verb) => {
    invocation.changed = true
    writeLines(streams.stderr, [`${kind.toLowerCase()}/${metadata.name} ${verb}`])
  })
  writeLines(streams.stdout, [`concur is not installed in ${context} any more.`])
  return EXIT.ok
}
