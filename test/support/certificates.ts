import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { tempDir } from './names.ts'

export interface Certificate {
  /** The path of the certificate, which has a folder to itself. */
  file: string
  keyFile: string
  cert: string
  key: string
}

/** An authority's certificate, or with `hosts` a server's. It signs itself unless it has an `issuer`. */
export function issueCertificate(name: string, issuer?: Certificate, hosts?: string): Certificate {
  const [file, keyFile] = [join(tempDir(), 'tls.crt'), join(tempDir(), 'tls.key')]
  const args = ['req', '-x509', '-nodes', '-days', '1', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:prime256v1']
  args.push('-subj', `/CN=${name}`, '-out', file, '-keyout', keyFile)
  if (issuer) args.push('-CA', issuer.file, '-CAkey', issuer.keyFile)
  if (hosts) args.push('-addext', 'basicConstraints=CA:FALSE', '-addext', `subjectAltName=${hosts}`)
  execFileSync('openssl', args, { stdio: 'pipe' })
  return { file, keyFile, cert: readFileSync(file, 'utf8'), key: readFileSync(keyFile, 'utf8') }
}
