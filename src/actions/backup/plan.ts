// The plan of a delete with a backup: its size, what an undo could not bring back, and the order.
import { CLAIMS, isType } from '../../api/resources.ts'
import type { BatchSpec } from '../../api/spec.ts'
import type { Target } from '../../records/plan.ts'
import { InputError } from '../../text/input-error.ts'
import { stringifyExact } from '../../text/json.ts'
import { checkBackupSurvives, type Planner, type Scope } from '../planner.ts'
import { Caveats } from './caveats.ts'
import { describeNeeds, findLevels } from './order.ts'

/** Of JSON, before compression: an eighth of etcd's default quota. */
const MAX_MIB_IN_ETCD = 256

export function planBackup(scope: Pick<Scope, 'spec' | 'store' | 'batchNamespace'>): Planner {
  const { spec, store } = scope
  const caveats = new Caveats()
  const levels = new Set<number>()
  let hasOwned = false
  let bytes = 0
  return {
    wholeObjects: true,
    targetsFor(identity, _metadata, _values, object) {
      const { resource } = identity
      checkBackupSurvives(identity, scope)
      bytes += Buffer.byteLength(stringifyExact(object))
      if (store.isInEtcd && bytes > MAX_MIB_IN_ETCD * 2 ** 20) {
        throw new InputError(
          `the backup would exceed ${MAX_MIB_IN_ETCD} MiB, which is the most that a batch stores in etcd`,
          'Add --in-process, which keeps the backup on this machine, or narrow the selection.',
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
          `about ${formatBytes(bytes)} before compression`,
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

/** Waves divide only stage 0, so with stages most targets could go in a single wave. Such a batch gets no stages. */
function hasWaves({ waves, ramp, canary, betweenWaves, maxPer }: BatchSpec): boolean {
  return Boolean(waves || ramp || (canary && (betweenWaves || maxPer)))
}

/** Puts dependents before their owners, or the garbage collector could delete one before it has been stored. */
function* dependentsFirst(targets: Iterable<Target>): Generator<Target> {
  const levels = findLevels(targets)
  for (const target of targets) {
    const { needs, ...rest } = target
    // A claim is not deleted until its pods are, so it must not come before them, even if one of them owns it.
    const level = isType(target.resource, CLAIMS) ? (needs?.level ?? 0) : levels.of(target)
    yield { ...rest, stage: -level || undefined }
  }
}

function formatBytes(bytes: number): string {
  return bytes < 2 ** 20 ? `${Math.ceil(bytes / 2 ** 10)} KiB` : `${(bytes / 2 ** 20).toFixed(1)} MiB`
}
