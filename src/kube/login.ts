import { bearer, type CredentialSource, readPem, tokenFromFile } from './credentials.ts'
import { ConfigError } from './errors.ts'
import { type ExecPluginHost, execPlugin } from './exec-plugin.ts'
import type { User } from './kubeconfig.ts'
import { oidcProvider } from './oidc.ts'

/** As in kubectl, the exec plugin runs only for a user with no token, password or certificate. */
export function loadCredentials(user: User, host: ExecPluginHost): CredentialSource {
  const certificate = clientCertificate(user)
  const source = authorizationSource(user, host.env)
  if (source) return async () => ({ ...certificate, ...(await source()) })
  if (user.exec && !certificate) return execPlugin(user.exec, host)
  return () => certificate ?? {}
}

function clientCertificate(user: User): { cert: string; key: string } | undefined {
  const cert = readPem('client-certificate', user['client-certificate'], user['client-certificate-data'])
  if (!cert) return undefined
  const key = readPem('client-key', user['client-key'], user['client-key-data'])
  if (!key) throw new ConfigError('a client certificate needs its key: set client-key')
  return { cert, key }
}

function authorizationSource(user: User, env: NodeJS.ProcessEnv): CredentialSource | undefined {
  if (user.tokenFile) return tokenFromFile(user.tokenFile, user.token ?? undefined)
  if (user.token) return fixed(bearer(user.token))
  if (user.username) return fixed(`Basic ${Buffer.from(`${user.username}:${user.password ?? ''}`).toString('base64')}`)
  const provider = user['auth-provider']
  if (!provider) return undefined
  if (provider.name === 'oidc') return oidcProvider({ ...provider.config }, user.origin, env)
  throw new ConfigError(`the auth-provider "${provider.name}" is gone from kubectl: use your provider's exec plugin`)
}

function fixed(authorization: string): CredentialSource {
  return () => ({ authorization })
}
