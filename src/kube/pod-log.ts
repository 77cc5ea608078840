// Reads a container's log to its end, across connections that a proxy cuts while the container is silent.
import { StringDecoder } from 'node:string_decoder'
import type { V1PodStatus } from '@kubernetes/client-node'
import type { Kube } from './client.ts'
import { ApiError, isTransient } from './errors.ts'
import { resourcePath } from './paths.ts'
import { backoffMs, pause } from './waiting.ts'

export interface PodLog {
  namespace?: string
  name: string
  container: string
  follow: boolean
  tailLines?: number
  signal: AbortSignal
}

/** Part of the log was read, and the rest cannot be. */
export class LogCut extends Error {}

const PODS = { group: '', version: 'v1', plural: 'pods' }
const MAX_FAILURES = 5

/** Gives each line once. Throws ApiError if the log cannot be opened, and LogCut if its end is lost. */
export async function* readPodLog(kube: Kube, log: PodLog): AsyncGenerator<string> {
  const { namespace, name, container, tailLines, signal } = log
  const path = resourcePath(PODS, { namespace, name, subresource: 'log' })
  const position = new LogPosition(tailLines !== undefined)
  let { follow } = log
  let hasOpened = false
  let wasCut = false
  /** A last line with no newline, which is whole only if the log ends there. */
  let rest = ''
  for (let failures = 0; ; await pause(backoffMs(failures), signal)) {
    try {
      // A proxy may end a stream as cleanly as the kubelet does. So the last read is one that does not follow.
      if (hasOpened && follow) follow = await isRunning(kube, log)
      const sinceTime = position.rewind()
      const query = { container, follow, timestamps: true, ...(sinceTime ? { sinceTime } : { tailLines }) }
      const stream = await kube.stream({ path, query, signal })
      const decoder = new StringDecoder()
      hasOpened = wasCut = true
      rest = ''
      if (follow) failures = 0
      for await (const piece of stream) {
        const lines = decoder.write(piece).split('\n')
        lines[0] = rest + lines[0]
        rest = lines.pop() ?? ''
        for (const line of lines) yield* position.advance(line)
      }
      wasCut = false
      if (!follow) break
    } catch (error) {
      if (!hasOpened || !(error instanceof ApiError)) throw error
      // The pod was deleted, as those of finished Jobs are, after its log had ended in good order.
      if (!wasCut && !follow && !isTransient(error)) break
      if (!isTransient(error) || ++failures > MAX_FAILURES) throw new LogCut(error.message)
    }
  }
  if (rest) yield* position.advance(rest)
}

async function isRunning(kube: Kube, { namespace, name, container, signal }: PodLog): Promise<boolean> {
  // A list, because whoever found the pod may list pods, but perhaps not get one.
  const { items } = await kube.request<{ items: { status?: V1PodStatus }[] }>({
    path: resourcePath(PODS, { namespace }),
    query: { fieldSelector: `metadata.name=${name}` },
    signal,
  })
  return Boolean(items[0]?.status?.containerStatuses?.find((one) => one.name === container)?.state?.running)
}

/**
 * How far a log has been read. `sinceTime` counts in whole seconds, and the lines of stdout and stderr may be slightly
 * out of order. So a read goes on from the second before the latest, and skips the timestamps that it has seen.
 */
class LogPosition {
  readonly #isTail: boolean
  /** By second: how many lines had each timestamp. */
  readonly #seen = new Map<number, Map<string, number>>()
  #toSkip = new Map<string, number>()
  #latest = 0
  /** The lines before a tail were never wanted. */
  #first?: string

  constructor(isTail: boolean) {
    this.#isTail = isTail
  }

  /** The time from which to read next, if anything has been read. */
  rewind(): string | undefined {
    this.#toSkip = new Map([...this.#seen.values()].flatMap((stamps) => [...stamps]))
    return this.#latest ? new Date((this.#latest - 1) * 1000).toISOString() : undefined
  }

  /** The line without its timestamp, unless it has been read before. */
  advance(line: string): string[] {
    const stamp = /^\d{4}-\d\d-\d\dT\S+(?= )/.exec(line)?.[0]
    // The kubelet's own errors have no timestamp.
    if (!stamp) return [line]
    const repeats = this.#toSkip.get(stamp)
    if (repeats) this.#toSkip.set(stamp, repeats - 1)
    this.#first ??= stamp
    if (repeats || (this.#isTail && this.#toSkip.size && stamp < this.#first)) return []
    this.#remember(stamp)
    return [line.slice(stamp.length + 1)]
  }

  #remember(stamp: string): void {
    const second = Math.floor(Date.parse(stamp) / 1000)
    const stamps = this.#seen.get(second) ?? new Map<string, number>()
    this.#seen.set(second, stamps.set(stamp, (stamps.get(stamp) ?? 0) + 1))
    if (!(second > this.#latest)) return
    this.#latest = second
    for (const old of this.#seen.keys()) if (old < second - 1) this.#seen.delete(old)
  }
}
