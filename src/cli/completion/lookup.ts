import { LATEST } from '../../api/batch.ts'
import { listableTypes, namespaceNames } from '../../client/choices.ts'
import { listBatches } from '../../client/find.ts'
import { loadKubeconfig } from '../../kube/kubeconfig.ts'
import { resourceName } from '../../kube/paths.ts'
import { locate, sessionOf } from '../connection.ts'
import type { Invocation } from '../invocation.ts'
import type { Lookup } from './candidates.ts'

/** Names from the kubeconfig or the cluster that the invocation's flags choose. */
export async function lookUp(invocation: Invocation, what: Lookup): Promise<string[]> {
  const { flags, streams } = invocation
  if (what === 'contexts' || what === 'clusters' || what === 'users') {
    return [...loadKubeconfig(flags.textOrNothing('kubeconfig'), streams.env)[what].keys()]
  }
  if (what === 'batches') {
    const { session, namespace } = await locate(invocation)
    const names = (await listBatches(session, namespace)).map(({ metadata }) => metadata.name)
    return names.length ? [...names, LATEST] : []
  }
  const { kube } = await sessionOf(invocation)
  if (what === 'namespaces') return namespaceNames(kube)
  const types = await listableTypes(kube)
  return [...new Set(types.map((type) => (what === 'groups' ? type.group : resourceName(type))))].filter(Boolean)
}
