// The baselines, each in a process of its own, as concur is. Prints its measurements as JSON.
import { readFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { request } from '../../support/api.ts'

const { kind, paths, from, to, ...bare } = JSON.parse(readFileSync(process.argv[2], 'utf8'))
const METADATA = 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1'

async function send(method, path, options) {
  const { status, text } = await request(method, path, options)
  if (status !== 200) throw new Error(`${method} ${path}: ${status} ${text}`)
}

async function sendAll(atOnce, { method = 'PATCH', type, body }) {
  const headers = { accept: METADATA, ...(type && { 'content-type': `application/${type}-patch+json` }) }
  const options = { body: JSON.stringify(body), headers }
  const queue = paths.values()
  const started = performance.now()
  const lane = async () => {
    for (const path of queue) await send(method, path, options)
  }
  await Promise.all(Array.from({ length: atOnce }, lane))
  return (paths.length * 1000) / (performance.now() - started)
}

async function readUntilStopped() {
  const latencies = []
  let stopped = false
  process.on('SIGTERM', () => {
    stopped = true
  })
  await send('GET', paths[0])
  console.error('ready')
  // Bounded, in case the benchmark dies first.
  while (!stopped && latencies.length < 20_000) {
    const started = performance.now()
    await send('GET', paths[0])
    latencies.push(performance.now() - started)
    await sleep(50)
  }
  return latencies
}

const entry = '/metadata/managedFields/0/apiVersion'
const clients = {
  ceiling: () =>
    sendAll(32, {
      type: 'json',
      body: [
        { op: 'test', path: entry, value: from },
        { op: 'replace', path: entry, value: to },
      ],
    }),
  bare: () => sendAll(32, bare),
  serial: () => sendAll(1, { type: 'merge', body: {} }),
  neighbour: readUntilStopped,
}
process.stdout.write(JSON.stringify(await clients[kind]()), () => process.exit(0))
