import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client'
import { isWellFormed } from '../api/batch.ts'
import { OUTCOMES } from '../api/counts.ts'
import { findCondition, hasEnded, PHASES } from '../api/status.ts'
import type { Cache } from '../engine/cache.ts'

export interface Metrics {
  registry: Registry
  steps: Counter<'step'>
  errors: Counter<'source'>
  passSeconds: Histogram
}

/** No series names a batch, so their number is fixed. `cache` is undefined on a replica that does not lead. */
export function createMetrics(cache: () => Cache | undefined, cap: () => number): Metrics {
  const registry = new Registry()
  const registers = [registry]
  collectDefaultMetrics({ register: registry, eventLoopMonitoringPrecision: 500 })
  const batches = () => [...(cache()?.batches.values() ?? [])].filter(isWellFormed)

  function gauge(
    name: string,
    help: string,
    read: (value: string) => number,
    label?: [name: string, values: readonly string[]],
  ): void {
    const metric: Gauge = new Gauge({
      name: `concur_${name}`,
      help,
      registers,
      labelNames: label ? [label[0]] : [],
      collect() {
        if (!label) metric.set(read(''))
        else for (const value of label[1]) metric.labels(value).set(read(value))
      },
    })
  }

  gauge('leader', 'Whether this replica leads.', () => Number(Boolean(cache())))
  gauge('slots_used', 'Jobs that hold a slot.', () => cache()?.ledger.slots.length ?? 0)
  gauge('slots_limit', 'The cluster-wide cap.', cap)
  gauge('batches', 'Batches by phase.', (phase) => batches().filter(({ status }) => status.phase === phase).length, [
    'phase',
    PHASES,
  ])
  gauge(
    'batches_blocked',
    'Batches that are Blocked.',
    () => batches().filter(({ status }) => findCondition(status, 'Blocked')).length,
  )
  gauge(
    'targets',
    'Targets of unfinished batches, by outcome.',
    (outcome) =>
      batches().reduce(
        (sum, { status }) => sum + (hasEnded(status.phase) ? 0 : (status.targets?.[outcome as 'pending'] ?? 0)),
        0,
      ),
    ['outcome', [...OUTCOMES, 'pending']],
  )
  return {
    registry,
    steps: new Counter({ name: 'concur_steps_total', help: 'Steps taken.', labelNames: ['step'], registers }),
    errors: new Counter({
      name: 'concur_errors_total',
      help: 'Failed steps and watches.',
      labelNames: ['source'],
      registers,
    }),
    passSeconds: new Histogram({
      name: 'concur_decide_seconds',
      help: 'Time for one pass over all batches.',
      buckets: [0.001, 0.005, 0.025, 0.1, 0.5],
      registers,
    }),
  }
}
