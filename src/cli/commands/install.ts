import { expectWords } from '../../actions/command.ts'
import { MAX_RUNNING_JOBS } from '../../api/limits.ts'
import { awaitCoordinator, install, SETUP_TIMEOUT_MS } from '../../client/installation.ts'
import { readSettings } from '../../client/session.ts'
import { installObjects, nextSettings } from '../../install/objects.ts'
import { plural } from '../../text/count.ts'
import { toYaml } from '../../text/documents.ts'
import { writeLines } from '../../ui/terminal.ts'
import { sessionOf } from '../connection.ts'
import { EXIT } from '../exit.ts'
import type { Invocation } from '../invocation.ts'
import { podSettingsOf } from '../wish.ts'

export async function run(invocation: Invocation): Promise<number> {
  expectWords(invocation, 0)
  const { flags, streams } = invocation
  const timeoutMs = flags.milliseconds('timeout') || SETUP_TIMEOUT_MS
  const given = {
    image: flags.text('image'),
    maxRunningJobs: flags.integer('max-running-jobs', 1, MAX_RUNNING_JOBS),
    podSettings: await podSettingsOf(flags),
  }
  if (flags.switch('export')) {
    streams.stdout.write(installObjects(nextSettings(undefined, given)).map(toYaml).join('---\n'))
    return EXIT.ok
  }
  const { kube } = await sessionOf(invocation)
  const settings = nextSettings(await readSettings(kube), given)
  await install(kube, settings, ({ kind, metadata }, verb) =>
    writeLines(streams.stderr, [`${kind.toLowerCase()}/${metadata.name} ${verb}`]),
  )
  await awaitCoordinator(kube, timeoutMs)
  writeLines(streams.stdout, [
    `concur ${settings.release} is ready in ${kube.context}: image ${settings.image}, at most ${plural(settings.maxRunningJobs, 'Job')} at once.`,
  ])
  return EXIT.ok
}
