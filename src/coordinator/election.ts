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

/** The Lease is short, because the caps do not depend on it: two leaders at once only waste requests. */
const LEASE_SECONDS = 6
const RENEW_MS = 2000
const RETRY_PERIOD_MS = 500
const ONE_TRY = { retries: 0, timeoutMs: 4000 }
const PATH = resourcePath(LEASES, { namespace: SYSTEM_NAMESPACE, name: COORDINATOR })

/** Leads whenever the Lease allows, until the signal aborts, and then releases the Lease. */
export async function runLeaderElection(kube: Kube, { identity, signal, lead, onError }: Election): Promise<void> {
  let term: { stop: AbortController; ended: Promise<void> } | undefined
  let held: Lease | undefined
  // When the Lease last changed, by this replica's clock, since the holder's may differ.
  let observed = { version: '', at: 0 }
  const crashed = new AbortController()

  async function tryAcquireOrRenew(): Promise<Lease | undefined> {
    const lease = held ?? (await unlessGone(kube.request<Lease>({ ...ONE_TRY, path: PATH })))
    const version = lease?.metadata.resourceVersion ?? ''
    if (version !== observed.version) observed = { version, at: performance.now() }
    const holder = lease?.spec.holderIdentity
    if (holder && holder !== identity && performance.now() - observed.at < LEASE_SECONDS * 1000) return undefined
    return write(kube, lease, identity)
  }

  while (!signal.aborted && !crashed.signal.aborted) {
    try {
      held = await tryAcquireOrRenew()
      if (held && !term) {
        const stop = new AbortController()
        term = { stop, ended: lead(stop.signal).catch((error: unknown) => crashed.abort(error)) }
      } else if (!held) {
        term?.stop.abort()
        term = undefined
      }
    } catch (error) {
      // After an error a leader keeps leading, and reads the Lease again to learn who holds it.
      held = undefined
      if (!isConflict(error)) onError(error as Error)
    }
    await pause(held ? RENEW_MS : RETRY_PERIOD_MS, signal).catch(() => undefined)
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
        // The field is an int32: past its range the server would refuse every new leader.
        leaseTransitions: transitions % 2 ** 31,
      },
    },
  })
}
