import { type UnmigratedCrd, unmigratedCrds } from '../../client/request/choices.ts'
import type { Session } from '../../client/session.ts'

const REFRESH_MS = 30_000

/** What the dashboard shows beside the batches. None of it is vital, so a failed read keeps the last value. */
export interface ClusterInfo {
  clusterCap?: number
  warning?: string
  unmigrated: UnmigratedCrd[]
  /** Listing every CRD is costly, so it is done only at the start, on `m`, and when a migration ends. */
  readCrds(): Promise<UnmigratedCrd[]>
}

export function pollClusterInfo(session: Session, signal: AbortSignal, onChange: () => void): ClusterInfo {
  const info: ClusterInfo = { unmigrated: [], readCrds }
  async function readCrds(): Promise<UnmigratedCrd[]> {
    info.unmigrated = await unmigratedCrds(session.kube, signal)
    return info.unmigrated
  }
  async function readCoordinator(): Promise<void> {
    info.clusterCap = await session.clusterCap()
    info.warning = await session.runnerWarning()
  }
  const timer = setInterval(() => readCoordinator().then(onChange, onChange), REFRESH_MS).unref()
  signal.addEventListener('abort', () => clearInterval(timer))
  for (const read of [readCoordinator, readCrds]) read().then(onChange, onChange)
  return info
}
