import { ANNOTATIONS, COORDINATOR, MANAGED, SYSTEM_NAMESPACE } from '../api/names.ts'
import { RELEASE } from '../api/release.ts'
import { unlessGone } from '../api/requests.ts'
import { LEASES } from '../api/resources.ts'
import type { Kube } from '../kube/client.ts'
import { isConflict } from '../kube/errors.ts'
import type { KubeObject } from '../kube/objects.ts'
import { resourcePath } from '../kube/paths.ts'
import { pause } from '../kube/waiting.ts'

interface Lease extends KubeObject {
  spec: { holderIdentity?: string; acquireTime?: string; renewTime?: string; leaseTransitions?: number }
}

export interface Election {
  identity: string
  signal: AbortSignal
  /** Runs for as long as this replica leads. */
  lead(signal: AbortSignal): Promise<void>
  onError(error: Error): void
}

/** Short, because the caps do not depend on it: two leaders at once only waste requests. */
const LEASE_SECONDS = 6
const RENEW_MS = 2000
const FOLLOW_MS = 500
const ONE_TRY = { retries: 0, timeoutMs: 4000 }
const PATH = resourcePath(LEASES, { namespace: SYSTEM_NAMESPACE, name: COORDINATOR })

/** Leads whenever the Lease allows, until the signal aborts, and then hands the Lease on. */
export async function standForElection(kube: Kube, { identity, signal, lead, onError }: Election): Promise<void> {
  let term: { stop: AbortController; ended: Promise<void> } | undefined
  let held: Lease | undefined
  // By our own clock, since the holder's may differ.
  let seen = { version: '', at: 0 }
  const crashed = new AbortController()

  async function tryToHold(): Promise<Lease | undefined> {
    const lease = held ?? (await unlessGone(kube.request<Lease>({ ...ONE_TRY, path: PATH })))
    const version = lease?.metadata.resourceVersion ?? ''
    if (version !== seen.version) seen = { version, at: performance.now() }
    const holder = lease?.spec.holderIdentity
    if (holder && holder !== identity && performance.now() - seen.at < LEASE_SECONDS * 1000) return undefined
    return write(kube, lease, identity)
  }

  while (!signal.aborted && !crashed.signal.aborted) {
    try {
      held = await tryToHold()
      if (held && !term) {
        const stop = new AbortController()
        term = { stop, ended: lead(stop.signal).catch((error: unknown) => crashed.abort(error)) }
      } else if (!held) {
        term?.stop.abort()
        term = undefined
      }
    } catch (error) {
      // Without an answer we go on as we were, and read the Lease again to learn who has it.
      held = undefined
      if (!isConflict(error)) onError(error as Error)
    }
    await pause(held ? RENEW_MS : FOLLOW_MS, signal).catch(() => undefined)
  }
  term?.stop.abort()
  await term?.ended
  if (held) await write(kube, held, '').catch(onError)
  crashed.signal.throwIfAborted()
}

function write(kube: Kube, lease: Lease | undefined, holderIdentity: string): Promise<Lease> {
  // A Lease takes exactly six fractional digits.
  const now = new Date().toISOString().replace('Z', '000Z')
  const renewing = lease?.spec.holderIdentity === holderIdentity
  const transitions = (lease?.spec.leaseTransitions ?? 0) + (renewing || !holderIdentity || !lease ? 0 : 1)
  return kube.request<Lease>({
    ...ONE_TRY,
    method: lease ? 'PUT' : 'POST',
    path: lease ? PATH : resourcePath(LEASES, { namespace: SYSTEM_NAMESPACE }),
    body: {
      metadata: {
        name: COORDINATOR,
        resourceVersion: lease?.metadata.resourceVersion,
        labels: MANAGED,
        annotations: { [ANNOTATIONS.release]: RELEASE },
      },
      spec: {
        holderIdentity,
        leaseDurationSeconds: LEASE_SECONDS,
        acquireTime: renewing ? lease.spec.acquireTime : now,
        renewTime: now,
        // An int32: past its range the server would refuse every new leader.
        leaseTransitions: transitions % 2 ** 31,
      },
    },
  })
}
