import { Writable } from 'node:stream'
import { expectWords } from '../../actions/command.ts'
import { seesEveryBatch } from '../../client/choices.ts'
import type { Host } from '../../ui/presenter.ts'
import { showDashboard } from '../../ui/tui/dashboard.ts'
import { commandsOf, locate } from '../connection.ts'
import { EXIT } from '../exit.ts'
import { connectionWords } from '../hints.ts'
import type { Invocation } from '../invocation.ts'
import { parse } from '../parse.ts'

export async function run(invocation: Invocation): Promise<number> {
  expectWords(invocation, 0)
  const { flags, streams } = invocation
  const { session, namespace } = await locate(invocation)
  const narrowed = flags.text('namespace') ?? flags.text('batch-namespace')
  const interrupted = await showDashboard({
    streams,
    session,
    namespace: narrowed || !(await seesEveryBatch(session.kube)) ? namespace : undefined,
    signal: invocation.catchInterrupt(),
    commands: commandsOf(invocation, session),
    placeWords: [...(narrowed ? ['--batch-namespace', narrowed] : []), ...connectionWords(flags)],
    launch: (words, host) => launch(invocation, words, host),
  })
  return interrupted ? EXIT.interrupted : EXIT.ok
}

/** Runs the very command that the dashboard prints, so the two cannot differ. Its host shows what it would print. */
async function launch(dashboard: Invocation, words: string[], host: Host): Promise<void> {
  const parsed = await parse(words, 0)
  if ('help' in parsed) return
  const nowhere = new Writable({ write: (_chunk, _encoding, done) => done() }) as NodeJS.WriteStream
  const streams = { ...dashboard.streams, stdout: nowhere, stderr: nowhere }
  await (await parsed.load()).run({ ...dashboard, ...parsed, streams, host, changed: false })
}
