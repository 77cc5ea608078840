import pMap from 'p-map'
import { expectWords } from '../../actions/command.ts'
import { holdsBackup } from '../../actions/policy.ts'
import { findAction } from '../../actions/registry.ts'
import { type Batch, isOver, isWellFormed } from '../../api/batch.ts'
import type { LocatedBatch } from '../../client/batches/locate.ts'
import { plural } from '../../text/count.ts'
import { switchFlag } from '../../text/flags.ts'
import { InputError } from '../../text/input-error.ts'
import { writeLines } from '../../ui/terminal.ts'
import { FILTER_FLAGS, selectBatches } from '../batch-filters.ts'
import { defineCommand, type Invocation } from '../command.ts'
import { confirm } from '../confirm.ts'
import { connectSession, findBatchAnywhere } from '../connection.ts'
import { EXIT } from '../exit.ts'
import { LOCATION_FLAGS } from '../flags.ts'

export const remove = defineCommand({
  name: 'remove',
  usage: '(NAME... | --finished)',
  complete: 'batches',
  variadic: true,
  summary: 'Delete batches, with their Jobs, records and rights',
  example: 'remove --finished --submitter @me',
  flags: {
    finished: switchFlag({ describe: 'Every batch that has succeeded, failed or been cancelled' }),
    ...FILTER_FLAGS,
    ...LOCATION_FLAGS,
  },
  async run(invocation, { finished }) {
    if (finished && invocation.words.length) throw new InputError('remove takes names or --finished, not both')
    const filter = Object.keys(FILTER_FLAGS).find((name) => invocation.given[name]?.length)
    if (filter && !finished) throw new InputError(`--${filter} needs --finished`)
    await (finished ? removeFinished(invocation) : removeNamed(invocation))
    return EXIT.ok
  },
})

async function removeNamed(invocation: Invocation): Promise<void> {
  const { words } = invocation
  expectWords(invocation, Math.max(1, words.length), "a batch's name, or --finished")
  const connected = await connectSession(invocation)
  const found = await pMap(words, (name) => findBatchAnywhere(invocation, connected, name), { concurrency: 4 })
  const unfinished = found.filter(({ batch }) => !isOver(batch)).map(({ batch }) => batch.metadata.name)
  if (unfinished.length)
    await confirm(invocation, `${unfinished.join(', ')} has not ended. Stop it, and lose its records?`)
  const backups = found.filter(({ batch }) => holdsBackup(batch)).map(({ batch }) => batch.metadata.name)
  if (backups.length) {
    writeLines(invocation.streams.stderr, [`Warning: ${backups.join(', ')} may hold the only copy of deleted objects.`])
    await confirm(invocation, 'Discard the backup?')
  }
  for (const one of found) await one.session.withLock(one.batch.metadata.name, () => removeBatch(invocation, one))
}

async function removeFinished(invocation: Invocation): Promise<void> {
  const { ofThisCluster } = await import('../../client/batches/locate.ts')
  const say = (line: string): void => writeLines(invocation.streams.stderr, [line])
  const { session: connected, batches, unfiltered } = await selectBatches(invocation)
  // The filters may leave out the undo that needs a batch.
  const running = unfiltered.map(({ batch }) => batch).filter((batch) => !isOver(batch))
  const finished: LocatedBatch[] = []
  for (const one of await ofThisCluster(connected.kube, batches)) {
    if (!isOver(one.batch)) continue
    const reason = whyKept(one.batch, running)
    if (reason) say(`Batch ${one.batch.metadata.name} is kept: ${reason}. To remove it, name it.`)
    else finished.push(one)
  }
  if (!finished.length) return say('No finished batch to remove.')
  const [count, names] = [plural(finished.length, 'finished batch'), finished.map(({ batch }) => batch.metadata.name)]
  if (!invocation.flags.yes) say(`Finished: ${names.join(', ')}`)
  await confirm(invocation, `Remove ${count}, with the records that undo, retry and report need?`)
  for (const { session, batch } of finished) {
    const { namespace, name, uid, generation } = batch.metadata
    await session.withLock(name, async () => {
      // Someone may have retried it while the question was open.
      const now = await session.store.getBatch(namespace, name)
      if (now?.metadata.uid !== uid) return
      if (isWellFormed(now) && now.metadata.generation === generation) await removeBatch(invocation, { session, batch })
      else say(`Batch ${name} is kept: it has just been changed.`)
    })
  }
}

function whyKept(batch: Batch, running: Batch[]): string | undefined {
  const { metadata, status } = batch
  if (holdsBackup(batch)) return 'it holds a backup of deleted objects'
  if (status.phase === 'Halted') return 'it is halted, and can go on'
  const undo = running.find(
    (other) => other.metadata.namespace === metadata.namespace && findAction(other.spec).undoes === metadata.name,
  )
  return undo && `batch ${undo.metadata.name} is undoing it`
}

/** The caller holds the batch's lock. */
async function removeBatch(invocation: Invocation, { session, batch }: LocatedBatch): Promise<void> {
  const left = await session.remove(batch)
  invocation.changed = true
  const note = left.length ? `; its ${left.join(' and ')} are still being deleted` : ''
  writeLines(invocation.streams.stdout, [`Batch ${batch.metadata.name} is removed${note}.`])
}
