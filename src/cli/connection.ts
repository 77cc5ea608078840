import { expectWords } from '../actions/command.ts'
import type { Batch } from '../api/batch.ts'
import { ANNOTATIONS } from '../api/names.ts'
import { findBatch } from '../client/batches/find.ts'
import type { Session } from '../client/session.ts'
import { type GivenFlags, readFlags } from '../text/flags.ts'
import { checkDnsLabel } from '../text/names.ts'
import { type Commands, commandsFor } from '../ui/commands.ts'
import type { Invocation } from './command.ts'
import { NAMESPACE_FLAGS } from './flags.ts'
import { connectionSuffix } from './hints.ts'

export async function connectSession({ flags, streams }: Invocation): Promise<Session> {
  const { connect } = await import('../kube/connect.ts')
  const { openSession } = await import('../client/session.ts')
  const options = {
    kubeconfig: flags.kubeconfig,
    context: flags.context,
    cluster: flags.cluster,
    user: flags.user,
    server: flags.server,
    token: flags.token,
    as: flags.as,
    asGroup: flags['as-group'],
    asUid: flags['as-uid'],
    requestTimeoutMs: flags['request-timeout'],
    certificateAuthority: flags['certificate-authority'],
    clientCertificate: flags['client-certificate'],
    clientKey: flags['client-key'],
    insecureSkipTlsVerify: flags['insecure-skip-tls-verify'],
    tlsServerName: flags['tls-server-name'],
    verbosity: flags.v,
  }
  return openSession(await connect(options, streams.env), flags['in-process'] ?? false)
}

/** Writes the commands that we suggest for a batch. An undo's Jobs get the account and pod settings of the batch's. */
export function suggestedCommands({ given }: Pick<Invocation, 'given'>, session: Session): Commands {
  const command = commandsFor(session, connectionSuffix(given))
  return (verb, batch, more) =>
    command(verb, batch, verb === 'undo' && session.traits.hasJobs ? jobWords(given, batch) : more)
}

function jobWords(given: GivenFlags, { metadata, spec }: Batch): string[] {
  const namedAccount = metadata.annotations?.[ANNOTATIONS.ownAccount] === 'false'
  const podSettings = given['pod-settings']?.at(-1)
  return [
    ...(namedAccount ? ['--service-account', spec.serviceAccountName] : []),
    ...(podSettings ? ['--pod-settings', podSettings] : []),
  ]
}

/** For commands on batches that exist, where -n is the batch's namespace. */
export function readBatchNamespace({ given }: Invocation): string | undefined {
  const flags = readFlags(NAMESPACE_FLAGS, given)
  const namespace = flags['batch-namespace'] ?? flags.namespace
  if (namespace) checkDnsLabel(namespace, '--namespace')
  return namespace
}

/** Connects, and finds the namespace in which to look for batches. */
export async function locateBatches(invocation: Invocation): Promise<{ session: Session; namespace: string }> {
  const given = readBatchNamespace(invocation)
  const session = await connectSession(invocation)
  await session.requireInstalled()
  return { session, namespace: given ?? (await session.defaultBatchNamespace('list', session.kube.namespace)) }
}

export async function findNamedBatch(invocation: Invocation): Promise<{ session: Session; batch: Batch }> {
  expectWords(invocation, 1, "a batch's name, or @latest")
  const { session, namespace } = await locateBatches(invocation)
  return { session, batch: await findBatch(session, namespace, invocation.words[0] ?? '') }
}
