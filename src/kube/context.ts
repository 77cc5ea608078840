import { ConfigError } from './errors.ts'
import { IN_CLUSTER_CONTEXT, podAccess } from './in-cluster.ts'
import { type Cluster, loadKubeconfig, type User } from './kubeconfig.ts'

/** kubectl's global flags. */
export interface ConnectionFlags {
  kubeconfig?: string
  kuberc?: string
  context?: string
  cluster?: string
  user?: string
  server?: string
  token?: string
  username?: string
  password?: string
  as?: string
  /** Each is KEY=VALUE. */
  asUserExtra?: string[]
  asGroup?: string[]
  asUid?: string
  requestTimeoutMs?: number
  certificateAuthority?: string
  clientCertificate?: string
  clientKey?: string
  insecureSkipTlsVerify?: boolean
  tlsServerName?: string
  verbosity?: number
  disableCompression?: boolean
  onWarning?(warning: string): void
}

export interface KubeconfigContext {
  name: string
  namespace: string
  cluster: Cluster
  user: User
}

/** The cluster, user and namespace that kubectl would pick. */
export function chooseContext(flags: ConnectionFlags, env: NodeJS.ProcessEnv): KubeconfigContext {
  const config = loadKubeconfig(flags.kubeconfig, env)
  const name = flags.context || config.currentContext
  const context = name ? requireEntry('context', name, config.contexts) : {}
  const cluster = flags.cluster
    ? requireEntry('cluster', flags.cluster, config.clusters)
    : config.clusters.get(context.cluster ?? '')
  const user = flags.user ? requireEntry('user', flags.user, config.users) : config.users.get(context.user ?? '')
  if (cluster?.server || flags.server) {
    const namespace = context.namespace || 'default'
    return withOverrides({ name, namespace, cluster: cluster ?? {}, user: user ?? {} }, flags)
  }
  // A context that lacks its cluster must not quietly become the cluster that this pod is in.
  const clusterName = flags.cluster || context.cluster
  if (clusterName) throw new ConfigError(`the kubeconfig has no server for the cluster "${clusterName}"`)
  const pod = podAccess(env)
  if (!pod) {
    throw new ConfigError(
      `no cluster is chosen in ${config.files.join(', ')}: pass --context or --kubeconfig, or set KUBECONFIG`,
    )
  }
  const inCluster = {
    name: IN_CLUSTER_CONTEXT,
    namespace: context.namespace || pod.namespace,
    cluster: { server: pod.server, 'certificate-authority': pod.caFile },
    user: user ?? { tokenFile: pod.tokenFile },
  }
  return withOverrides(inCluster, flags)
}

function requireEntry<T>(what: string, name: string, entries: Map<string, T>): T {
  const entry = entries.get(name)
  if (entry) return entry
  const known = [...entries.keys()].slice(0, 10).join(', ') || 'none'
  throw new ConfigError(`the ${what} "${name}" is not in the kubeconfig, which has: ${known}`)
}

function withOverrides(context: KubeconfigContext, flags: ConnectionFlags): KubeconfigContext {
  const cluster = { ...context.cluster }
  if (flags.server) cluster.server = flags.server
  if (flags.server || flags.tlsServerName) cluster['tls-server-name'] = flags.tlsServerName
  if (flags.certificateAuthority || flags.insecureSkipTlsVerify) {
    cluster['certificate-authority'] = flags.certificateAuthority
    cluster['certificate-authority-data'] = undefined
    cluster['insecure-skip-tls-verify'] = flags.insecureSkipTlsVerify
  }
  if (flags.disableCompression) cluster['disable-compression'] = true
  let user = { ...context.user }
  const { token, clientCertificate: certificate, clientKey: key } = flags
  if (token) user = { ...user, token, tokenFile: undefined }
  if (certificate) user = { ...user, 'client-certificate': certificate, 'client-certificate-data': undefined }
  if (key) user = { ...user, 'client-key': key, 'client-key-data': undefined }
  if (flags.username) user.username = flags.username
  if (flags.password) user.password = flags.password
  // The token would win, and the request go out as another user than the one who was named.
  if (flags.username && (user.token || user.tokenFile)) {
    throw new ConfigError('--username cannot be used together with a token: drop one')
  }
  if (flags.asUserExtra) user['as-user-extra'] = parseUserExtra(flags.asUserExtra)
  if (flags.as) user.as = flags.as
  if (flags.asUid) user['as-uid'] = flags.asUid
  if (flags.asGroup?.length) user['as-groups'] = flags.asGroup
  return { ...context, cluster, user }
}

function parseUserExtra(pairs: string[]): Record<string, string[]> {
  const extra = new Map<string, string[]>()
  for (const pair of pairs) {
    const [, key, value = ''] = /^([^=]+)=(.*)$/s.exec(pair) ?? []
    if (!key) throw new ConfigError(`--as-user-extra takes KEY=VALUE, not ${JSON.stringify(pair)}`)
    extra.set(key, [...(extra.get(key) ?? []), value])
  }
  return Object.fromEntries(extra)
}
