// Finds out, with the planner's rights, what has become of a deleted object's owners.
import type { V1OwnerReference } from '@kubernetes/client-node'
import { unlessGone } from '../../api/requests.ts'
import type { Kube } from '../../kube/client.ts'
import type { Discovery } from '../../kube/discovery.ts'
import { isForbidden } from '../../kube/errors.ts'
import type { KubeObject } from '../../kube/objects.ts'
import { parseApiVersion, resourcePath } from '../../kube/paths.ts'

export class LiveOwners {
  /** The owners, as KIND/NAME, that may not be read. */
  readonly unreadable = new Set<string>()
  readonly #kube: Kube
  readonly #discovery: Discovery
  readonly #uids = new Map<string, string | undefined>()

  constructor(kube: Kube, discovery: Discovery) {
    this.#kube = kube
    this.#discovery = discovery
  }

  /** The UID of the object that now has the owner's name, unless that is being deleted. */
  async findUid(owner: V1OwnerReference, namespace: string): Promise<string | undefined> {
    if (!this.#uids.has(owner.uid)) this.#uids.set(owner.uid, await this.#read(owner, namespace))
    return this.#uids.get(owner.uid)
  }

  async #read({ apiVersion, kind, name }: V1OwnerReference, namespace: string): Promise<string | undefined> {
    const { group } = parseApiVersion(apiVersion)
    const types = this.#discovery.resources.filter((one) => one.group === group && one.kind === kind)
    const type = types.find(({ preferred }) => preferred) ?? types[0]
    if (!type || (type.namespaced && !namespace)) return undefined
    const path = resourcePath(type, { namespace: type.namespaced ? namespace : undefined, name })
    try {
      return livingUid(await unlessGone(this.#kube.request<KubeObject>({ path, metadataOnly: true })))
    } catch (error) {
      if (!isForbidden(error)) throw error
      this.unreadable.add(`${kind}/${name}`)
      return undefined
    }
  }
}

export function livingUid(object: KubeObject | undefined): string | undefined {
  return object?.metadata.deletionTimestamp ? undefined : object?.metadata.uid
}
