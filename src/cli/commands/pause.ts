import { defineCommand, TAKES_BATCH } from '../command.ts'
import { findNamedBatch, suggestedCommands } from '../connection.ts'
import { EXIT } from '../exit.ts'
import { NAMESPACE_FLAGS, OUTPUT } from '../flags.ts'
import { printBatch } from '../output.ts'

export const pause = defineCommand({
  name: 'pause',
  ...TAKES_BATCH,
  summary: 'Start no new work',
  flags: { output: OUTPUT, ...NAMESPACE_FLAGS },
  async run(invocation) {
    const { pauseBatch } = await import('../../client/batches/steer.ts')
    const { session, batch } = await findNamedBatch(invocation)
    await printBatch(invocation, await pauseBatch(session, batch), [
      `Batch ${batch.metadata.name} starts no new work, and is Paused once its Jobs have stopped.`,
      `To go on: ${suggestedCommands(invocation, session)('resume', batch)}`,
    ])
    return EXIT.ok
  },
})
