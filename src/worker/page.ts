import { findAction } from '../actions/registry.ts'
import { qualifiedName } from '../api/causes.ts'
import { Pacer } from '../kube/pacer.ts'
import { checkInput } from '../records/input.ts'
import { openPage, type Page } from '../records/page.ts'
import type { PlanHeader } from '../records/plan.ts'
import { compileFilter } from '../target/filter.ts'
import { InputError } from '../text/input-error.ts'
import { withDeletedNamespaces } from './deleted-namespaces.ts'
import { Gate } from './gate.ts'
import type { AttemptResult } from './journal.ts'
import { neighboursIn } from './neighbours.ts'
import { PageWork } from './page-work.ts'
import { Retrier } from './patience.ts'
import { Schemas } from './schemas.ts'
import { CheckpointFlusher } from './scribe.ts'
import type { Shift } from './shift.ts'

/** Reads one page, claims it, and works through it at the batch's pace. */
export async function runPage(shift: Shift, header: PlanHeader, page: number): Promise<AttemptResult> {
  const { kube, store, orders, journal, attempt, preview } = shift
  const { spec, metadata } = orders.batch
  const { executor } = findAction(spec)
  if (executor.kind !== 'worker')
    throw new InputError("the batch's pages run the user's container, which needs Jobs in the cluster")
  const targets = await openPage(store, metadata, header, page)
  const input = await store.getInput(orders.batch)
  checkInput(input, spec.inputSecret, header.input?.digest)
  const handler = withDeletedNamespaces(await executor.start({ batchUid: metadata.uid, input }), shift)
  const filter = await compileFilter(spec.targets)
  journal.setSize(targets.size)
  if (!journal.notes.awaiting) journal.note({ subject: await subjectOf(targets) })
  await journal.start(header.secretIntents)
  await orders.until(() => orders.task?.state === 'Working')

  const pacer = new Pacer({ concurrency: spec.concurrency, qps: orders.qps, adaptToLatency: spec.qps > 0 })
  orders.onChange(() => {
    pacer.setQps(orders.qps)
    pacer.setAdaptToLatency(orders.qps > 0)
  })
  journal.onRequest = () => pacer.spend()
  const crashes: unknown[] = []
  const crash = (error: unknown): void => {
    crashes.push(error)
    orders.stop()
  }
  const interval = (): number => {
    journal.note({ throttled: pacer.throttled || undefined })
    // Checkpoints count against the rate, so a slow worker writes fewer.
    return orders.qps ? Math.min(3000, Math.max(1000, 20_000 / orders.qps)) : 1000
  }
  const gate = new Gate(orders, journal)
  const scribe = new CheckpointFlusher(journal, interval, crash)
  const patience = new Retrier(gate.closed, (blocked) => journal.note({ blocked }))
  const desk = {
    kube,
    spec,
    round: attempt.round,
    journal,
    scribe,
    pacer,
    patience,
    schemas: new Schemas(kube),
    inputValues: handler.inputValues,
    neighbours: neighboursIn(
      targets,
      (offset) => openPage(store, metadata, header, page + offset),
      page,
      orders.batch.status.pages?.total ?? 0,
    ),
    filter,
    preview,
    leave: orders.leave,
    gate,
  }

  const ending = await new PageWork(desk, gate, handler, targets, crash).run()
  scribe.close()
  if (crashes.length) throw crashes[0]
  return ending
}

async function subjectOf(targets: Page): Promise<string | undefined> {
  const first = await targets.at(0)
  if (targets.size === 1) return qualifiedName(first)
  for (let index = 1; index < targets.size; index++) {
    if ((await targets.at(index)).namespace !== first.namespace) return undefined
  }
  return first.namespace || undefined
}
