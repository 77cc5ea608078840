// Which certificates a server may show. The rules are Go's, so that whatever kubectl reaches, concur reaches.
import { readdirSync, readFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import tls from 'node:tls'

/** Where Linux distributions keep their bundles. The first that exists counts. */
const SYSTEM_FILES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/pki/tls/cacert.pem',
  '/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem',
  '/etc/ssl/cert.pem',
]
const SYSTEM_DIRECTORIES = ['/etc/ssl/certs', '/etc/pki/tls/certs']
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g

/** Go trusts every certificate that it is given, such as an intermediate or the server's own. OpenSSL wants a root. */
export function trustOptions(ca: string | undefined): tls.SecureContextOptions {
  return { ca: ca ?? systemAuthorities(), allowPartialTrustChain: true }
}

/** The system's authorities, and Node's own too, since naming any authority makes Node forget those. */
function systemAuthorities(): string[] {
  const { SSL_CERT_FILE: file, SSL_CERT_DIR: directories, NODE_EXTRA_CA_CERTS: extra } = process.env
  const bundle = (file ? [file] : SYSTEM_FILES).map(readIfPossible).find(Boolean) ?? ''
  const files = [...(directories?.split(delimiter) ?? SYSTEM_DIRECTORIES).flatMap(listIfPossible), extra ?? '']
  const texts = [bundle, ...files.map(readIfPossible), ...keychainAuthorities(), ...tls.rootCertificates]
  // Most are in several places, and parsing a certificate is what takes the time.
  const found = texts.flatMap((text) => text.match(CERTIFICATE) ?? [])
  return [...new Map(found.map((pem) => [pem.replace(/\s/g, ''), pem])).values()]
}

/** The stores of macOS and Windows, which Node can read from 22.15. */
function keychainAuthorities(): string[] {
  const { getCACertificates } = tls as { getCACertificates?(store: 'system'): string[] }
  return (process.platform !== 'linux' && getCACertificates?.('system')) || []
}

function readIfPossible(file: string): string {
  try {
    return readFileSync(file, 'latin1')
  } catch {
    return ''
  }
}

function listIfPossible(directory: string): string[] {
  try {
    return readdirSync(directory).map((name) => join(directory, name))
  } catch {
    return []
  }
}
