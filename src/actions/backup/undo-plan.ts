// Reads a backup through, puts its objects in the order that they need, and finds their owners and volumes.
import { ignoring, unlessGone } from '../../api/requests.ts'
import { CRDS, isType, NAMESPACES, PERSISTENT_VOLUMES, SERVICE_ACCOUNTS } from '../../api/resources.ts'
import { isForbidden } from '../../kube/errors.ts'
import { resourceName } from '../../kube/paths.ts'
import { backupReader } from '../../records/backup-reader.ts'
import type { Target } from '../../records/plan.ts'
import { TargetSpool } from '../../records/target-spool.ts'
import { type LiveObject, objectPath } from '../../target/context.ts'
import { firstFew, plural } from '../../text/count.ts'
import { fieldAt, parseExact } from '../../text/json.ts'
import type { UndoScope } from '../definition.ts'
import type { ActionPlan, Planner } from '../planner.ts'
import { Caveats } from './caveats.ts'
import { describeNeeds, findLevels } from './order.ts'
import { LiveOwners } from './owners.ts'
import { isKeptFor, volumeOf } from './volumes.ts'

type Restore = NonNullable<Target['restore']>
/** A target as the backup has it, with what planning needs of its object. */
type StoredTarget = Target & { restore: Restore; account?: string; volume?: { name: string; isKept: boolean } }

const MAX_NAMED = 4

export function planRestore(
  deleted: AsyncIterable<Target>,
  { kube, store, discovery, batchNamespace, undone, isLeftOut }: UndoScope,
): Required<Pick<Planner, 'summarize'>> & { unselectedTargets(): AsyncGenerator<Target> } {
  const readBackup = backupReader(store, batchNamespace)
  const liveOwners = new LiveOwners(kube, discovery)
  const caveats = new Caveats()
  /** The Namespaces, CRDs, ServiceAccounts and volumes that this undo makes. */
  const made = new Set<string>()
  const counts = { orphans: 0, volumes: 0 }

  async function read(target: Target, restore: Restore): Promise<StoredTarget> {
    const { resource, namespace, name } = target
    const object = parseExact(await readBackup(restore.from)) as LiveObject
    caveats.add(resource, object)
    if ([NAMESPACES, CRDS, SERVICE_ACCOUNTS, PERSISTENT_VOLUMES].some((one) => isType(resource, one)))
      made.add(`${resource.kind}/${namespace}/${name}`)
    const owners: NonNullable<Restore['owners']> = {}
    for (const owner of object.metadata.ownerReferences ?? []) {
      const uid = await liveOwners.findUid(owner, namespace)
      if (uid) owners[owner.uid] = uid
    }
    const account = fieldAt(object, 'spec', 'serviceAccountName')
    return {
      ...target,
      needs: describeNeeds(resource, object),
      account: typeof account === 'string' ? account : undefined,
      volume: await findVolume(target, object),
      restore: { ...restore, owners },
    }
  }

  /** A volume that is not kept may still be restored by this undo, which is known once the whole backup has been read. */
  async function findVolume({ resource }: Target, claim: LiveObject): Promise<StoredTarget['volume']> {
    const volume = volumeOf(resource, claim)
    if (!volume) return undefined
    const live = await unlessGone(kube.request<LiveObject>({ path: objectPath(volume) })).catch(ignoring(isForbidden))
    return { name: volume.name, isKept: isKeptFor(claim, live) }
  }

  function findPrerequisites({ resource, namespace, account }: StoredTarget): Restore['after'] {
    const needed = [
      { kind: NAMESPACES.kind, name: namespace, within: '' },
      { kind: CRDS.kind, name: resourceName(resource), within: '' },
      { kind: SERVICE_ACCOUNTS.kind, name: account ?? '', within: namespace },
    ].filter(({ kind, name, within }) => made.has(`${kind}/${within}/${name}`))
    return needed.length ? Object.fromEntries(needed.map(({ kind, name }) => [kind, name])) : undefined
  }

  return {
    async *unselectedTargets() {
      const spool = new TargetSpool<StoredTarget>()
      for await (const target of deleted) if (target.restore) spool.push(await read(target, target.restore))
      const levels = findLevels(spool)
      const main = commonest(spool, levels.of)
      for (const target of spool) {
        const { needs, account: _, volume: bound, restore, ...identity } = target
        const owners = { ...restore.owners }
        for (const uid of needs?.owners ?? []) {
          const type = levels.owners.get(uid)?.resource
          if (type) owners[uid] = type
          // Another object with the owner's name is not the owner, unless an earlier, narrower undo may have made it.
          else if (owners[uid] !== uid && !isLeftOut(uid)) delete owners[uid]
        }
        if (needs?.owners.some((uid) => !owners[uid])) counts.orphans++
        const isAvailable = bound?.isKept || made.has(`${PERSISTENT_VOLUMES.kind}//${bound?.name}`)
        const volume = isAvailable ? bound?.name : undefined
        if (volume) counts.volumes++
        yield {
          ...identity,
          // It is yet to be created.
          uid: '',
          // Waves divide only stage 0, so the level with the most targets gets that number.
          stage: levels.of(target) - main || undefined,
          restore: { from: restore.from, owners, volume, after: findPrerequisites(target) },
        }
      }
    },

    summarize({ indexOf }): ActionPlan {
      const { ttlSecondsAfterFinished: ttl } = undone.spec
      const expiry = ttl !== undefined && new Date(Date.parse(undone.status.completionTime ?? '') + ttl * 1000)
      const { orphans, volumes } = counts
      const unreadable = [...liveOwners.unreadable]
      return {
        alsoWritten: volumes ? [indexOf(PERSISTENT_VOLUMES)] : undefined,
        details: {
          Restores: [
            `from the backup of batch ${undone.metadata.name}${expiry ? `, which is kept until ${expiry.toJSON()?.replace('.000', '')}` : ''}`,
            'an object that has taken one of the names is left as it is',
            ...caveats.describe('will'),
            ...(volumes ? [`${plural(volumes, 'claim')} will be bound to the same volume as before`] : []),
            ...(orphans ? [`${plural(orphans, 'object')} will lose the reference to an owner that is gone`] : []),
          ],
        },
        warnings: unreadable.length
          ? [`references to owners that you may not get are dropped: ${firstFew(unreadable, MAX_NAMED)}`]
          : undefined,
      }
    },
  }
}

function commonest(targets: Iterable<Target>, levelOf: (target: Target) => number): number {
  const counts = new Map<number, number>()
  for (const target of targets) counts.set(levelOf(target), (counts.get(levelOf(target)) ?? 0) + 1)
  return [...counts].sort((a, b) => b[1] - a[1])[0]?.[0] ?? 0
}
