import type { IncomingHttpHeaders, OutgoingHttpHeaders } from 'node:http'
import { gunzipSync } from 'node:zlib'
import { type Credential, type CredentialSource, Credentials } from './credentials.ts'
import { ApiError, isTransient } from './errors.ts'
import { isCollectionPath } from './paths.ts'
import { errorFromAnswer, parseAnswer, unexpectedAnswer } from './status.ts'
import { type Answer, AnswerTooLarge, type Endpoint, Transport } from './transport.ts'
import { backoffMs, pause } from './waiting.ts'

export interface Request {
  method?: string
  path: string
  query?: Record<string, string | number | boolean | undefined>
  /** A string is sent as it is, and anything else as JSON. */
  body?: unknown
  contentType?: string
  accept?: string
  metadataOnly?: boolean
  signal?: AbortSignal
  /** For each attempt. For a stream, it covers only the start. */
  timeoutMs?: number
  /** Further attempts after a transient error. With 0, only a 401, which had no effect, is ever sent again. */
  retries?: number
  /** Throw AnswerTooLarge rather than read a larger answer. */
  maxBytes?: number
}

export interface Response {
  status: number
  headers: IncomingHttpHeaders
  text: string
}

/** Every call throws ApiError unless the answer is 2xx, and the signal's reason when it is aborted. */
export interface Kube {
  server: string
  context: string
  namespace: string
  request<T>(request: Request): Promise<T>
  send(request: Request): Promise<Response>
  stream(request: Request): Promise<AsyncIterable<Buffer>>
  close(): void
}

export interface Connection extends Endpoint {
  context: string
  namespace: string
  credentials: CredentialSource
  headers?: OutgoingHttpHeaders
  compress?: boolean
  /** No request may take longer. */
  requestTimeoutMs?: number
  log?: (line: string) => void
}

const FIELD_MANAGER = 'concur'
const USER_AGENT = `concur (${process.platform}/${process.arch})`
const DEFAULT_TIMEOUT_MS = 60_000
const MAX_TIMER_MS = 2 ** 31 - 1
const DEFAULT_RETRIES = 5
/** A server that has never answered is more likely a wrong address than a passing fault. */
const FIRST_CONTACT_PATIENCE_MS = 1000

export function createKube(connection: Connection): Kube {
  const transport = new Transport(connection)
  const credentials = new Credentials(connection.credentials)
  let everAnswered = false

  async function exchange(request: Request, credential: Credential, compress: boolean): Promise<Answer> {
    const method = request.method ?? 'GET'
    const path = request.path + queryString(method, request)
    const body = typeof request.body === 'string' ? request.body : JSON.stringify(request.body)
    const headers: OutgoingHttpHeaders = { ...connection.headers, 'user-agent': USER_AGENT }
    headers.accept = request.accept ?? accept(method, request)
    if (credential.authorization) headers.authorization = credential.authorization
    if (compress) headers['accept-encoding'] = 'gzip'
    if (body !== undefined) {
      headers['content-type'] = request.contentType ?? 'application/json'
      // Node does not frame the body of a DELETE by itself.
      headers['content-length'] = Buffer.byteLength(body)
    }
    const timeoutMs = timeoutOf(request, connection)
    const started = performance.now()
    let outcome = 'no answer'
    try {
      const answer = await transport.exchange({
        method,
        path,
        headers,
        body,
        credential,
        timeoutMs,
        signal: request.signal,
      })
      everAnswered = true
      outcome = String(answer.status)
      return answer
    } finally {
      connection.log?.(
        `${method} ${connection.server}${path} ${outcome} in ${Math.round(performance.now() - started)} ms`,
      )
    }
  }

  async function attempt(request: Request, compress: boolean): Promise<Answer> {
    for (let refreshed = false; ; refreshed = true) {
      const credential = await credentials.current()
      const answer = await exchange(request, credential, compress)
      if (answer.status >= 200 && answer.status < 300) return answer
      const error = errorFromAnswer(answer.status, await textOf(request, answer), answer.headers['retry-after'])
      if (answer.status !== 401 || refreshed || !(await credentials.replace(credential))) throw error
    }
  }

  async function withRetries<T>(request: Request, once: () => Promise<T>): Promise<T> {
    const started = performance.now()
    for (let failures = 1; ; failures++) {
      try {
        return await once()
      } catch (error) {
        if (!(error instanceof ApiError && isTransient(error))) throw error
        if (failures > (request.retries ?? DEFAULT_RETRIES)) throw error
        // Enough to try once more after a timeout, and not five times more.
        const patienceMs = everAnswered ? 1.5 * timeoutOf(request, connection) : FIRST_CONTACT_PATIENCE_MS
        if (error.code === 0 && performance.now() - started > patienceMs) throw error
        await pause(backoffMs(failures, error.retryAfterMs), request.signal)
      }
    }
  }

  function send(request: Request): Promise<Response> {
    return withRetries(request, async () => {
      const answer = await attempt(request, connection.compress ?? false)
      return { status: answer.status, headers: answer.headers, text: await textOf(request, answer) }
    })
  }

  return {
    server: connection.server,
    context: connection.context,
    namespace: connection.namespace,
    send,
    request: async <T>(request: Request) => parseAnswer<T>(request.path, (await send(request)).text),
    stream: (request) => withRetries(request, async () => (await attempt(request, false)).follow()),
    close: () => transport.close(),
  }
}

function timeoutOf({ timeoutMs }: Request, { requestTimeoutMs }: Connection): number {
  return Math.min(timeoutMs || requestTimeoutMs || DEFAULT_TIMEOUT_MS, requestTimeoutMs || Infinity, MAX_TIMER_MS)
}

function queryString(method: string, { query }: Request): string {
  const writes = method === 'PATCH' || method === 'POST' || method === 'PUT'
  let text = writes && query?.fieldManager === undefined ? `?fieldManager=${FIELD_MANAGER}` : ''
  for (const [key, value] of Object.entries(query ?? {})) {
    if (value !== undefined) text += `${text ? '&' : '?'}${encodeURIComponent(key)}=${encodeURIComponent(value)}`
  }
  return text
}

function accept(method: string, { metadataOnly, path, query }: Request): string {
  if (!metadataOnly) return 'application/json, */*'
  const list = method !== 'POST' && !query?.watch && isCollectionPath(path)
  return `application/json;as=PartialObjectMetadata${list ? 'List' : ''};g=meta.k8s.io;v=v1,application/json`
}

async function textOf(request: Request, answer: Answer): Promise<string> {
  const body = await answer.read(request.maxBytes)
  if (answer.headers['content-encoding'] !== 'gzip') return body.toString()
  try {
    return gunzipSync(body, { maxOutputLength: request.maxBytes }).toString()
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE') throw new AnswerTooLarge()
    throw unexpectedAnswer(request.path, 'valid gzip')
  }
}
