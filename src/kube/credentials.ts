import { readFileSync } from 'node:fs'
import { ConfigError } from './errors.ts'

export interface Credential {
  authorization?: string
  cert?: string
  key?: string
  /** In milliseconds since the epoch. */
  expiresAt?: number
}

export type CredentialSource = () => Credential | Promise<Credential>

const TOKEN_FILE_TTL_MS = 60_000

/** Caches a credential until it expires. Requests that need a new one at the same time share one fetch. */
export class Credentials {
  readonly #source: CredentialSource
  #cached?: Credential
  #fetching?: Promise<Credential>

  constructor(source: CredentialSource) {
    this.#source = source
  }

  current(): Credential | Promise<Credential> {
    if (this.#cached && Date.now() < (this.#cached.expiresAt ?? Infinity)) return this.#cached
    this.#fetching ??= this.#fetch().finally(() => {
      this.#fetching = undefined
    })
    return this.#fetching
  }

  /** Whether there is another credential to try in place of one that the server refused. */
  async replace(refused: Credential): Promise<boolean> {
    if (this.#cached === refused) this.#cached = undefined
    const next = await this.current()
    return next.authorization !== refused.authorization || next.cert !== refused.cert
  }

  async #fetch(): Promise<Credential> {
    this.#cached = await this.#source()
    return this.#cached
  }
}

export function bearer(token: string): string {
  const trimmed = token.trim()
  if (!/^[ -~]+$/.test(trimmed)) throw new ConfigError('the token is empty, or holds characters that no token has')
  return `Bearer ${trimmed}`
}

/** Tokens rotate, so the file is read again. While it cannot be read, the last good token is used. */
export function tokenFromFile(path: string, fallback?: string): () => Credential {
  let authorization = fallback ? bearer(fallback) : undefined
  return () => {
    try {
      authorization = bearer(readFileSync(path, 'utf8'))
    } catch (error) {
      if (!authorization) throw new ConfigError(`cannot read the token file ${path}: ${(error as Error).message}`)
    }
    return { authorization, expiresAt: Date.now() + TOKEN_FILE_TTL_MS }
  }
}

export function readSetting(what: string, path: string): string {
  try {
    return readFileSync(path, 'utf8')
  } catch (error) {
    throw new ConfigError(`cannot read the ${what} ${path}: ${(error as Error).message}`)
  }
}

/** A setting that a kubeconfig gives either as a file or inline, in base64. */
export function readPem(setting: string, file?: string | null, data?: string | null): string | undefined {
  if (file && data) throw new ConfigError(`the kubeconfig has both ${setting} and ${setting}-data: drop one`)
  if (!file && !data) return undefined
  const pem = file ? readSetting(setting, file) : Buffer.from(data ?? '', 'base64').toString()
  if (!pem.includes('-----BEGIN ')) throw new ConfigError(`the ${setting} ${file || 'data'} is not in PEM format`)
  return pem
}
