// The plan of a delete with a backup: its size, what an undo could not bring back, and the order.
import { DEFAULT_TTL_SECONDS } from '../../api/limits.ts'
import { CLAIMS, isType, NAMESPACES } from '../../api/resources.ts'
import type { BatchSpec } from '../../api/spec.ts'
import type { Target } from '../../records/plan.ts'
import { formatDuration } from '../../text/duration.ts'
import { InputError } from '../../text/input-error.ts'
import { stringifyExact } from '../../text/json.ts'
import type { Planner, Scope } from '../planner.ts'
import { Caveats } from './caveats.ts'
import { describeNeeds, findLevels } from './order.ts'

/** Of JSON, before compression: an eighth of etcd's default quota. */
const MAX_MIB_IN_ETCD = 256
const IN_PROCESS_HINT = 'Add --in-process, which keeps the backup on this machine'

export function planBackup({ spec, store, batchNamespace }: Pick<Scope, 'spec' | 'store' | 'batchNamespace'>): Planner {
  const caveats = new Caveats()
  const levels = new Set<number>()
  let hasOwned = false
  let bytes = 0
  return {
    wholeObjects: true,
    targetsFor(identity, _metadata, _values, object) {
      const { resource, name } = identity
      if (store.isInEtcd && isType(resource, NAMESPACES) && name === batchNamespace) {
        throw new InputError(
          `the backup would be stored in namespace ${name}, which this batch deletes`,
          `${IN_PROCESS_HINT}, or give another --batch-namespace.`,
        )
      }
      bytes += Buffer.byteLength(stringifyExact(object))
      if (store.isInEtcd && bytes > MAX_MIB_IN_ETCD * 2 ** 20) {
        throw new InputError(
          `the backup would exceed ${MAX_MIB_IN_ETCD} MiB, which is the most that a batch stores in etcd`,
          `${IN_PROCESS_HINT}, or narrow the selection.`,
        )
      }
      caveats.add(resource, object)
      const needs = describeNeeds(resource, object)
      levels.add(needs.level)
      hasOwned ||= needs.owners.length > 0
      return [hasWaves(spec) ? identity : { ...identity, needs }]
    },
    assignStages: hasWaves(spec) ? undefined : dependentsFirst,
    summarize: () => ({
      details: {
        Backup: [
          `about ${formatBytes(bytes)} before compression, ${store.isInEtcd ? describeLifetime(spec) : 'in the state folder, until the batch is removed'}`,
          'only the targets are kept, and not the dependents that go with them',
          ...caveats.describe('would').map((line) => `after an undo, ${line}`),
        ],
      },
      warnings:
        hasWaves(spec) && (hasOwned || levels.size > 1)
          ? [
              'the waves decide the order, so a target that goes with its owner, namespace or CRD before its turn is not stored',
            ]
          : undefined,
    }),
  }
}

/** Only one stage is divided among waves, and all the others would go at once. */
function hasWaves({ waves, ramp, canary, betweenWaves, maxPer }: BatchSpec): boolean {
  return Boolean(waves || ramp || (canary && (betweenWaves || maxPer)))
}

/** Otherwise the garbage collector could take a target, along with its owner, before it has been stored. */
function* dependentsFirst(targets: Iterable<Target>): Generator<Target> {
  const levels = findLevels(targets)
  for (const target of targets) {
    const { needs, ...rest } = target
    // A claim goes only once its pods have, and those may have the same owner.
    const level = isType(target.resource, CLAIMS) ? (needs?.level ?? 0) : levels.of(target)
    yield { ...rest, stage: -level || undefined }
  }
}

function describeLifetime({ ttlSecondsAfterFinished = DEFAULT_TTL_SECONDS }: BatchSpec): string {
  return `in Secrets, until the batch is removed or ${formatDuration(ttlSecondsAfterFinished * 1000)} after it ends (--ttl)`
}

function formatBytes(bytes: number): string {
  return bytes < 2 ** 20 ? `${Math.ceil(bytes / 2 ** 10)} KiB` : `${(bytes / 2 ** 20).toFixed(1)} MiB`
}
