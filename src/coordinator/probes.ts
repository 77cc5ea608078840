import { createServer, type Server } from 'node:http'
import type { Registry } from 'prom-client'

/** /healthz shows only that the event loop runs. It ignores the API server, whose outage a restart cannot fix. */
export function serveProbes(port: number, registry: Registry, isReady: () => boolean): Server {
  return createServer(async (request, response) => {
    if (request.url === '/metrics')
      response.setHeader('content-type', registry.contentType).end(await registry.metrics())
    else if (request.url === '/healthz') response.end('ok')
    else if (request.url === '/readyz') response.writeHead(isReady() ? 200 : 503).end()
    else response.writeHead(404).end()
  }).listen(port)
}
