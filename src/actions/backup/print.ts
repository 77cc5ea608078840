// A backup as manifests for `kubectl create`, in the order that its undo would take.
import type { Batch } from '../../api/batch.ts'
import type { Kube } from '../../kube/client.ts'
import { discover } from '../../kube/discovery.ts'
import { backupReader } from '../../records/backup-reader.ts'
import type { Store } from '../../records/store.ts'
import { TargetSpool } from '../../records/target-spool.ts'
import type { LiveObject } from '../../target/context.ts'
import { InputError } from '../../text/input-error.ts'
import { type JsonObject, parseExact } from '../../text/json.ts'
import { findAction } from '../registry.ts'
import { readPlanToUndo, targetsToRestore } from '../undo/plan.ts'
import { toManifest } from './manifest.ts'
import { planRestore } from './undo-plan.ts'

export async function* readManifests(kube: Kube, store: Store, batch: Batch): AsyncGenerator<JsonObject> {
  const { name, namespace } = batch.metadata
  if (!findAction(batch.spec).keepsBackup)
    throw new InputError(`batch ${name} has no backup`, 'Only "delete --backup" stores one.')
  const deleted = targetsToRestore(store, batch, await readPlanToUndo(store, batch))
  const discovery = await discover(kube)
  const scope = { kube, store, discovery, batchNamespace: namespace, undone: batch, isLeftOut: () => false }
  const targets = new TargetSpool()
  const stages = new Set<number>()
  for await (const target of planRestore(deleted, scope).unselectedTargets()) {
    targets.push(target)
    stages.add(target.stage ?? 0)
  }
  const readBackup = backupReader(store, namespace)
  for (const wanted of [...stages].sort((a, b) => a - b)) {
    for (const { resource, restore, stage = 0 } of targets) {
      if (stage !== wanted || !restore) continue
      // An owner that is yet to be made has no UID to refer to.
      const living = Object.entries(restore.owners ?? {}).flatMap(([old, now]) =>
        typeof now === 'string' ? [[old, now]] : [],
      )
      const stored = parseExact(await readBackup(restore.from)) as LiveObject
      yield toManifest(resource, stored, { owners: Object.fromEntries(living), keepsVolume: Boolean(restore.volume) })
    }
  }
}
