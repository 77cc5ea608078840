// What does not come back as it was, for the plans of a delete and of its undo.
import { CLAIMS, CRDS, isType, JOBS, NAMESPACES, PODS } from '../../api/resources.ts'
import { formatApiVersion, type Resource } from '../../kube/paths.ts'
import { isBuiltIn } from '../../match/normalised.ts'
import type { LiveObject } from '../../target/context.ts'
import { plural } from '../../text/count.ts'
import { isTokenSecret } from './manifest.ts'

interface Caveat {
  applies(type: Resource, object: LiveObject): boolean
  noun: string
  /** What follows "will" or "would". */
  fate: string
}

const ofType = (wanted: Resource) => (type: Resource) => isType(type, wanted)

const CAVEATS: Caveat[] = [
  { applies: ofType(NAMESPACES), noun: 'namespace', fate: 'come back empty, but for what is in the backup' },
  { applies: ofType(CRDS), noun: 'CRD', fate: 'come back with no objects, but for what is in the backup' },
  { applies: ofType(CLAIMS), noun: 'claim', fate: 'come back empty, unless the volume has the reclaim policy Retain' },
  { applies: ofType(JOBS), noun: 'Job', fate: 'run again' },
  { applies: ofType(PODS), noun: 'pod', fate: 'run again' },
  { applies: isTokenSecret, noun: 'token Secret', fate: 'come back with a new token' },
  {
    applies: (type, { status }) => !isBuiltIn(formatApiVersion(type)) && status !== undefined,
    noun: 'custom resource',
    fate: 'come back with no status, so a controller may do its work again',
  },
]

export class Caveats {
  readonly #counts = new Map<Caveat, number>()

  add(type: Resource, object: LiveObject): void {
    const caveat = CAVEATS.find(({ applies }) => applies(type, object))
    if (caveat) this.#counts.set(caveat, (this.#counts.get(caveat) ?? 0) + 1)
  }

  describe(verb: 'will' | 'would'): string[] {
    return [...this.#counts].map(([{ noun, fate }, count]) => `${plural(count, noun)} ${verb} ${fate}`)
  }
}
