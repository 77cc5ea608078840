// Which certificates a server may show. The rules are Go's, so that whatever kubectl reaches, concur reaches.
import type tls from 'node:tls'

/** Go trusts every certificate that it is given, such as an intermediate or the server's own. OpenSSL wants a root. */
export function trustOptions(ca: string | undefined): tls.SecureContextOptions {
  return { ca, allowPartialTrustChain: true }
}
