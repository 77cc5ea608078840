import pMap from 'p-map'
import { expectWords } from '../../actions/command.ts'
import { isOver } from '../../api/batch.ts'
import { findBatch } from '../../client/batches/find.ts'
import { writeLines } from '../../ui/terminal.ts'
import { defineCommand } from '../command.ts'
import { confirm } from '../confirm.ts'
import { locateBatches } from '../connection.ts'
import { EXIT } from '../exit.ts'
import { LOCATION_FLAGS } from '../flags.ts'

export const remove = defineCommand({
  name: 'remove',
  usage: 'NAME...',
  complete: 'batches',
  variadic: true,
  summary: 'Delete batches, with their Jobs, records and rights',
  flags: LOCATION_FLAGS,
  async run(invocation) {
    const { words, streams } = invocation
    expectWords(invocation, Math.max(1, words.length), "a batch's name")
    const { session, namespace } = await locateBatches(invocation)
    const batches = await pMap(words, (name) => findBatch(session, namespace, name), { concurrency: 4 })
    const unfinished = batches.filter((batch) => !isOver(batch)).map(({ metadata }) => metadata.name)
    if (unfinished.length)
      await confirm(invocation, `${unfinished.join(', ')} has not ended. Stop it, and lose its records?`)
    for (const batch of batches) {
      const { name } = batch.metadata
      const left = await session.withLock(name, () => session.remove(batch))
      invocation.changed = true
      const note = left.length ? `; its ${left.join(' and ')} are still being deleted` : ''
      writeLines(streams.stdout, [`Batch ${name} is removed${note}.`])
    }
    return EXIT.ok
  },
})
