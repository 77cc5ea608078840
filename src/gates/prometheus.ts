// Asks Prometheus, or any server with its query API, whether a query returns a sample.
import { get as getHttp, type IncomingMessage } from 'node:http'
import { get as getHttps } from 'node:https'
import * as z from 'zod'
import { PROMETHEUS_KEYS } from '../api/gates.ts'
import type { Input } from '../records/store.ts'
import { plural } from '../text/count.ts'
import { redact } from '../text/redact.ts'
import { clip } from '../text/safe.ts'

const MAX_ANSWER_BYTES = 2 ** 20

const answerSchema = z.union([
  z.object({ status: z.literal('error'), error: z.string() }),
  z.object({
    status: z.literal('success'),
    warnings: z.array(z.string()).nullish(),
    data: z.union([
      z.object({ resultType: z.enum(['scalar', 'string']) }),
      z.object({
        resultType: z.enum(['vector', 'matrix']),
        result: z.array(z.object({ metric: z.record(z.string(), z.string()) })),
      }),
    ]),
  }),
])

/** Why the gate is closed. Throws unless the answer is a whole result. No redirect is followed, to keep the token. */
export async function readPromqlGate(
  server: string,
  query: string,
  input: Input,
  signal: AbortSignal,
): Promise<string | undefined> {
  const hide = (text: string): string => clip(redact(text, secretValues(input)), 250)
  const response = await send(server, query, input, signal)
  const answer = parseAnswer(await readBody(response))
  const { statusCode } = response
  if (answer?.status === 'error') throw new Error(`it answered HTTP ${statusCode}: ${hide(answer.error)}`)
  if (statusCode !== 200) throw new Error(`it answered HTTP ${statusCode}`)
  if (!answer) throw new Error('its answer is not the result of a query')

  const { data, warnings } = answer
  if (!('result' in data)) return `it returns a ${data.resultType}, which is never empty`
  const [first] = data.result
  if (first) return `it returns ${plural(data.result.length, 'sample')}, the first ${hide(formatSeries(first.metric))}`
  // A server that could not reach one of its stores still answers "success", with a warning and what it has.
  const warning = warnings?.find((one) => !one.startsWith('PromQL info'))
  if (warning !== undefined) throw new Error(`its answer may be incomplete: ${hide(warning)}`)
  return undefined
}

function send(server: string, query: string, input: Input, signal: AbortSignal): Promise<IncomingMessage> {
  const url = new URL(`${server.replace(/\/+$/, '')}/api/v1/query`)
  url.searchParams.set('query', query)
  const token = input[PROMETHEUS_KEYS.token]?.trim()
  const options = {
    headers: { accept: 'application/json', ...(token && { authorization: `Bearer ${token}` }) },
    auth: input[PROMETHEUS_KEYS.basicAuth],
    ca: input[PROMETHEUS_KEYS.ca],
    // The server may have closed a kept connection, and that must not read as a closed gate.
    agent: false,
    signal,
  }
  const get = url.protocol === 'https:' ? getHttps : getHttp
  return new Promise((resolve, reject) => get(url, options, resolve).on('error', reject))
}

async function readBody(response: IncomingMessage): Promise<string> {
  const chunks: Buffer[] = []
  let bytes = 0
  for await (const chunk of response) {
    bytes += chunk.length
    if (bytes > MAX_ANSWER_BYTES) throw new Error('its answer exceeds 1 MiB')
    chunks.push(chunk)
  }
  return Buffer.concat(chunks).toString()
}

function parseAnswer(body: string): z.output<typeof answerSchema> | undefined {
  try {
    return answerSchema.parse(JSON.parse(body))
  } catch {
    return undefined
  }
}

function formatSeries({ __name__: name = '', ...labels }: Record<string, string>): string {
  return `${name}{${Object.entries(labels).map(([key, value]) => `${key}=${JSON.stringify(value)}`)}}`
}

function secretValues(input: Input): string[] {
  const { [PROMETHEUS_KEYS.token]: token = '', [PROMETHEUS_KEYS.basicAuth]: basicAuth = '' } = input
  return [token.trim(), basicAuth, ...basicAuth.split(/:(.*)/s)]
}
