// One command in one container, through the Exec of @kubernetes/client-node. The package's index takes a second to
// load, so only its two files for this are imported.
import type { EventEmitter } from 'node:events'
import type { ClientRequest, IncomingMessage } from 'node:http'
import { Readable, Writable } from 'node:stream'
import { text } from 'node:stream/consumers'
import type { KubeConfig, V1Status } from '@kubernetes/client-node'
import { Exec } from '@kubernetes/client-node/dist/exec.js'
import { WebSocketHandler } from '@kubernetes/client-node/dist/web-socket-handler.js'
import type { UpgradeConnection } from '../../kube/client.ts'
import { ApiError } from '../../kube/errors.ts'
import { errorFromResponse } from '../../kube/status.ts'
import { onConnected, socketError } from '../../kube/transport.ts'
import { onAbort } from '../../kube/waiting.ts'
import type { OutputCollector } from '../../records/output.ts'

export interface PodCommand {
  namespace: string
  name: string
  container: string
  command: string[]
}

export type Ending =
  { kind: 'exited'; code: number } | { kind: 'timedOut' } | { kind: 'notStarted' | 'lost'; message: string }

type Socket = EventEmitter & { ping(): void; terminate(): void }

/** How the API server, the kubelet and the runtime say that no process was made. They give no reason or code for it. */
const NOT_STARTED =
  /OCI runtime exec failed|executable file .*not found|failed to (create|start) exec|unable to upgrade connection|error dialing backend|container not found/
/** The runtime's message has an ID of each exec, which would make equal failures differ. */
const RUNTIME_PREFIX = /^.*failed to start exec "\w+": /s
const WEBHOOK_DOWN = /^(Internal error occurred: )?failed calling webhook "/
/**
 * With v5, the API server translates the stream, and reports success if the kubelet goes away in mid-command. With v4
 * it only relays, so the result is the runtime's own. Earlier versions carry no exit code.
 */
const PROTOCOL = 'v4.channel.k8s.io'
const HANDSHAKE_TIMEOUT_MS = 60_000
/** Load balancers cut idle connections, and a command may print nothing for minutes. kubectl pings as often. */
const PING_INTERVAL_MS = 5000

/** Rejects only if the request is certain not to have started the command. `timeout` ends the connection. */
export function runCommand(
  { server, options }: UpgradeConnection,
  { namespace, name, container, command }: PodCommand,
  output: OutputCollector,
  timeout: AbortSignal | undefined,
): Promise<Ending> {
  let socket: Socket | undefined
  let pinging: NodeJS.Timeout | undefined
  let stopListening = (): void => {}

  const ending = new Promise<Ending>((resolve, reject) => {
    const lose = (cause: string): void => resolve({ kind: 'lost', message: `the connection was lost (${cause})` })

    // Exec reports neither a refusal's Status nor a lost connection. This hook of its ws library gives access to both.
    function finishRequest(request: ClientRequest, opened: Socket): void {
      let connected = false
      socket = opened
      onConnected(request, () => {
        connected = true
      })
      opened.on('error', (error: Error) => (connected ? lose(error.message) : reject(socketError(error, false))))
      opened.on('open', () => {
        pinging = setInterval(() => opened.ping(), PING_INTERVAL_MS)
      })
      opened.on('close', () => lose('it closed before the command ended'))
      opened.on('unexpected-response', async (_: unknown, response: IncomingMessage) => {
        const { statusCode = 0, headers } = response
        const error = errorFromResponse(statusCode, await text(response).catch(() => ''), headers['retry-after'])
        if (statusCode < 500 || WEBHOOK_DOWN.test(error.message)) reject(error)
        // A gateway, or the API server itself, may have passed the request on before it failed.
        else resolve(toEnding({ message: error.message }))
      })
      request.setHeader('sec-websocket-protocol', PROTOCOL)
      request.end()
      stopListening = onAbort(timeout, () => resolve({ kind: 'timedOut' }))
    }

    // These are all that Exec asks of a KubeConfig, so it never reads a kubeconfig of its own.
    const config = {
      getCurrentCluster: () => ({ server }),
      applyToHTTPSOptions: async (target: object) =>
        void Object.assign(target, options, { finishRequest, handshakeTimeout: HANDSHAKE_TIMEOUT_MS }),
    } as unknown as KubeConfig
    const [stdout, stderr] = [collect(output, 'stdout'), collect(output, 'stderr')]
    // By default the handler would end this process's own streams when the server closes the command's.
    const handler = new WebSocketHandler(config, undefined, { stdin: Readable.from([]), stdout, stderr })
    const exec = new Exec(config, {
      connect: (path, _, onFrame) =>
        handler.connect(path, null, (stream, data) => {
          try {
            return onFrame?.(stream, data) ?? true
          } catch {
            lose('the server sent an unreadable message')
            return false
          }
        }),
    })
    const [inNamespace, pod] = [encodeURIComponent(namespace), encodeURIComponent(name)]
    exec
      .exec(inNamespace, pod, container, command, stdout, stderr, null, false, (status) => resolve(toEnding(status)))
      // With a socket, its own listeners have settled this already.
      .catch((error: Error) => socket || reject(new ApiError({ code: 400, reason: 'NotSent', message: error.message })))
  })
  return ending.finally(() => {
    stopListening()
    clearInterval(pinging)
    socket?.terminate()
  })
}

/** Only an explicit success is exit code 0. */
export function toEnding({ status, reason, message = 'the server gave no result', details }: V1Status): Ending {
  if (status === 'Success') return { kind: 'exited', code: 0 }
  const code = Number(details?.causes?.find((cause) => cause.reason === 'ExitCode')?.message)
  if (reason === 'NonZeroExitCode' && Number.isInteger(code) && code !== 0) return { kind: 'exited', code }
  if (NOT_STARTED.test(message)) return { kind: 'notStarted', message: message.replace(RUNTIME_PREFIX, '') }
  return { kind: 'lost', message }
}

function collect(output: OutputCollector, stream: 'stdout' | 'stderr'): Writable {
  const writable = new Writable({
    write(chunk: Buffer, _, done) {
      output.write(stream, chunk)
      done()
    },
  })
  // A frame that follows the result is a write after the end, which must not crash the worker.
  return writable.on('error', () => {})
}
