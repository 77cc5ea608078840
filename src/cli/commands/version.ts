import { expectWords } from '../../actions/command.ts'
import { RELEASE } from '../../api/release.ts'
import { readCoordinator } from '../../client/session.ts'
import { readKubernetes } from '../../client/versions.ts'
import { writeLines } from '../../ui/terminal.ts'
import { sessionOf } from '../connection.ts'
import { EXIT } from '../exit.ts'
import { withConnection } from '../hints.ts'
import type { Invocation } from '../invocation.ts'
import { printResult } from '../output.ts'

type Versions = { plugin: string; coordinator?: string | null; kubernetes?: string }

export async function run(invocation: Invocation): Promise<number> {
  expectWords(invocation, 0)
  const versions: Versions = { plugin: RELEASE }
  try {
    if (!invocation.flags.switch('client')) Object.assign(versions, await clusterVersions(invocation))
  } finally {
    // As in kubectl, the plugin's own version is shown even when the cluster cannot be reached.
    const lines = Object.entries(versions).map(([part, version]) => `${part}: ${version ?? 'none is running'}`)
    printResult(invocation, { document: versions, names: [], lines })
  }
  if (versions.coordinator && versions.coordinator !== RELEASE) {
    const warning = 'Warning: the versions differ. "kubectl concur install" makes them match.'
    writeLines(invocation.streams.stderr, [withConnection(warning, invocation.flags)])
  }
  return EXIT.ok
}

async function clusterVersions(invocation: Invocation): Promise<Omit<Versions, 'plugin'>> {
  const { kube } = await sessionOf(invocation)
  const [{ alive, release }, { version }] = await Promise.all([readCoordinator(kube), readKubernetes(kube)])
  return { coordinator: alive ? (release ?? 'unknown') : null, kubernetes: version }
}
