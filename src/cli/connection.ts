import { expectWords } from '../actions/command.ts'
import type { Batch } from '../api/batch.ts'
import { ANNOTATIONS, DEFAULT_BATCH_NAMESPACE } from '../api/names.ts'
import { defaultBatchNamespace } from '../client/access.ts'
import { findBatch } from '../client/find.ts'
import { openSession, requireInstalled, type Session } from '../client/session.ts'
import { connect } from '../kube/connect.ts'
import { checkDnsLabel } from '../text/names.ts'
import { type Commands, commandsFor } from '../ui/batch-text.ts'
import { connectionSuffix } from './hints.ts'
import type { Flags, Invocation } from './invocation.ts'

export async function sessionOf({ flags, streams, host }: Invocation): Promise<Session> {
  if (host) return host.session
  const text = (name: string): string | undefined => flags.textOrNothing(name)
  const timeout = text('request-timeout')
  const kube = await connect(
    {
      kubeconfig: text('kubeconfig'),
      context: text('context'),
      cluster: text('cluster'),
      user: text('user'),
      server: text('server'),
      token: text('token'),
      as: text('as'),
      asGroup: flags.list('as-group'),
      asUid: text('as-uid'),
      // As in kubectl, a bare number is seconds.
      requestTimeoutMs: /^\d+$/.test(timeout ?? '') ? Number(timeout) * 1000 : flags.milliseconds('request-timeout'),
      certificateAuthority: text('certificate-authority'),
      clientCertificate: text('client-certificate'),
      clientKey: text('client-key'),
      insecureSkipTlsVerify: flags.switch('insecure-skip-tls-verify'),
      tlsServerName: text('tls-server-name'),
      verbosity: flags.integer('v', 0),
    },
    streams.env,
  )
  return openSession(kube, flags.switch('in-process') ?? false)
}

export function commandsOf({ flags }: Invocation, { inProcess }: Session): Commands {
  const command = commandsFor(inProcess, connectionSuffix(flags))
  return (verb, batch, more) => command(verb, batch, verb === 'undo' && !inProcess ? jobWords(flags, batch) : more)
}

/** An undo is a new batch, whose Jobs need the same account and placement as those of the first. */
function jobWords(flags: Flags, { metadata, spec }: Batch): string[] {
  const namedAccount = metadata.annotations?.[ANNOTATIONS.ownAccount] === 'false'
  return [...(namedAccount ? ['--service-account', spec.serviceAccountName] : []), ...flags.words(['pod-settings'])]
}

/** For commands on batches that exist, where -n is the batch's namespace. */
export async function locate(invocation: Invocation): Promise<{ session: Session; namespace: string }> {
  const given = invocation.flags.text('batch-namespace') ?? invocation.flags.text('namespace')
  if (given) checkDnsLabel(given, '--namespace')
  const session = await sessionOf(invocation)
  await requireInstalled(session)
  const { kube, inProcess } = session
  return {
    session,
    namespace:
      given ?? (inProcess ? DEFAULT_BATCH_NAMESPACE : await defaultBatchNamespace(kube, 'list', kube.namespace)),
  }
}

export async function namedBatch(invocation: Invocation): Promise<{ session: Session; batch: Batch }> {
  expectWords(invocation, 1, "a batch's name, or @latest")
  const { session, namespace } = await locate(invocation)
  return { session, batch: await findBatch(session, namespace, invocation.words[0] ?? '') }
}
