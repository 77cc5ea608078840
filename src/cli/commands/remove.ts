import pMap from 'p-map'
import { expectWords } from '../../actions/command.ts'
import { isOver } from '../../api/batch.ts'
import { findBatch } from '../../client/find.ts'
import { removeBatch } from '../../client/remove.ts'
import { writeLines } from '../../ui/terminal.ts'
import { holding } from '../attach.ts'
import { confirm } from '../confirm.ts'
import { locate } from '../connection.ts'
import { EXIT } from '../exit.ts'
import type { Invocation } from '../invocation.ts'

export async function run(invocation: Invocation): Promise<number> {
  const { words, streams } = invocation
  expectWords(invocation, Math.max(1, words.length), "a batch's name")
  const { session, namespace } = await locate(invocation)
  const batches = await pMap(words, (name) => findBatch(session, namespace, name), { concurrency: 4 })
  const unfinished = batches.filter((batch) => !isOver(batch)).map(({ metadata }) => metadata.name)
  if (unfinished.length)
    await confirm(invocation, `${unfinished.join(', ')} has not ended. Stop it, and lose its records?`)
  for (const batch of batches) {
    const { name } = batch.metadata
    const left = await holding(session, name, () => removeBatch(session, batch))
    invocation.changed = true
    writeLines(streams.stdout, [
      `Batch ${name} is removed${left.length ? `; its ${left.join(' and ')} are still being deleted` : ''}.`,
    ])
  }
  return EXIT.ok
}
