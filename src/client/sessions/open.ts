import type { Kube } from '../../kube/client.ts'
import { directoryBlobStore } from '../../store/blob-store.ts'
import type { ProgramPermit } from '../programs/permit.ts'
import type { Session } from '../session.ts'
import { clusterSession } from './cluster.ts'
import { localSession } from './local.ts'
import { stateFolder } from './state-folder.ts'

export function openSession(kube: Kube, inProcess: boolean, permit?: ProgramPermit): Session {
  return inProcess ? localSession(kube, directoryBlobStore(stateFolder('batches')), permit) : clusterSession(kube)
}
