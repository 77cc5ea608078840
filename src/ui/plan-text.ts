import { describeRequest, failureBudget, holdsSlot, userContainer, worksSerially } from '../actions/policy.ts'
import { findAction } from '../actions/registry.ts'
import type { BatchSpec } from '../api/spec.ts'
import type { PlannedBatch } from '../client/pipeline.ts'
import type { Schedule } from '../records/schedule.ts'
import { formatCount, plural } from '../text/count.ts'
import { formatDuration } from '../text/duration.ts'
import { type Field, fieldLines } from './fields.ts'
import { gateFields, heldTime } from './gate-text.ts'
import { orderFields, soakTime } from './order-text.ts'

const MAX_LISTED = 8

/** The plan that the user approves. The plain printer and the dashboard each render it. */
export interface PlanSummary {
  fields: Field[]
  warnings: string[]
}

export function summarizePlan(planned: PlannedBatch): PlanSummary {
  const { request, plan, context, server, traits, warnings } = planned
  const { spec } = request
  const { targets, pages, missing = 0 } = plan.summary
  const found = missing ? `: ${formatCount(missing)} not found, and ${formatCount(targets - missing)}` : ','
  const manager = spec.fieldManager && `(field manager ${spec.fieldManager})`
  const fields: Field[] = [
    ['Cluster', `${context} (${server})`],
    ['Batch', `${request.name}, ${traits.runsWhere(request.batchNamespace)}`],
    ['Action', [describeRequest(spec), findAction(spec).detail, manager].filter(Boolean).join(' ')],
    ['Targets', `${formatCount(targets)}${found} in ${plural(pages, 'page')} of at most ${formatCount(plan.pageSize)}`],
    ['Types', ...breakdown(plan.byResource, 'type')],
    ['Namespaces', ...breakdown(plan.byNamespace, 'namespace')],
    ...Object.entries(plan.details ?? {}).map(([label, lines]): Field => [label, ...lines]),
    ...orderFields(spec, plan.schedule),
    ...gateFields(spec),
    ['Pace', describePace(planned)],
    ['Time', estimateTime(planned) + soakTime(spec, plan.schedule) + heldTime(spec)],
    ['Failures', describeBudget(spec, plan)],
    ['Undo', describeUndoSupport(planned)],
  ]
  return { fields, warnings: warnings.map(({ message }) => message) }
}

export function planLines(planned: PlannedBatch): string[] {
  const { fields, warnings } = summarizePlan(planned)
  return [...fieldLines(fields), ...warnings.map((warning) => `Warning: ${warning}`)]
}

export function approvalQuestion({ request, plan, context }: PlannedBatch): string {
  return `${findAction(request.spec).name} ${plural(plan.summary.targets, 'target')} in ${context}?`
}

/** The largest counts, and then the sum of the rest. */
function breakdown(counts: Map<string, number>, noun: string): string[] {
  const rows = [...counts].sort((a, b) => b[1] - a[1])
  const width = formatCount(rows[0]?.[1] ?? 0).length
  const rest = rows.splice(MAX_LISTED)
  if (rest.length)
    rows.push([`in ${plural(rest.length, `other ${noun}`)}`, rest.reduce((sum, [, count]) => sum + count, 0)])
  return rows.map(([name, count]) => `${formatCount(count).padStart(width)}  ${name}`)
}

function effectiveCap({ request, clusterCap }: PlannedBatch): number {
  return Math.min(request.spec.maxParallel, clusterCap ?? Number.POSITIVE_INFINITY)
}

function describePace(planned: PlannedBatch): string {
  const { spec } = planned.request
  const cap = effectiveCap(planned)
  const noun = worksSerially(spec) && !userContainer(spec) ? 'object' : planned.traits.slotNoun
  const share = spec.maxParallelShare ? ` (${spec.maxParallelShare}% of the targets)` : ''
  const capped = cap < spec.maxParallel ? ' (the cluster-wide cap)' : share
  if (worksSerially(spec) || userContainer(spec)) return `at most ${plural(cap, noun)} at once${capped}`
  const pages = Math.min(cap, Math.max(1, planned.plan.summary.pages))
  const objects = Math.min(pages * spec.concurrency, planned.plan.summary.targets)
  const factors = `${plural(pages, noun)}${pages === cap ? capped : ''} x --concurrency ${spec.concurrency}`
  return `at most ${plural(objects, 'object')} at once: ${factors}, ${spec.qps ? `${spec.qps} requests/s in all` : 'no ceiling on the rate'}`
}

function estimateTime(planned: PlannedBatch): string {
  const { spec } = planned.request
  const { summary, schedule } = planned.plan
  const turns = countTurns(summary.pages, effectiveCap(planned), spec.maxPer, schedule)
  if (holdsSlot(spec) || userContainer(spec))
    return `about ${turns > 1 ? `${formatCount(turns)} times ` : ''}as long as one page takes`
  if (!spec.qps) return 'as fast as the server allows'
  const requests = (summary.targets - (summary.missing ?? 0)) * findAction(spec).policy.requestsPerTarget
  return `about ${formatDuration(Math.ceil(requests / spec.qps + (turns * planned.traits.slotStartMs) / 1000) * 1000)}, if the server keeps up`
}

/** How many pages must run one after another: in each wave, under the batch's cap or that of its largest group. */
function countTurns(pages: number, cap: number, maxPer: BatchSpec['maxPer'], schedule?: Schedule): number {
  const starts = [0, ...(schedule?.waves.slice(1).map(({ firstPage }) => firstPage) ?? [])]
  return starts.reduce((sum, start, wave) => {
    const end = starts[wave + 1] ?? pages
    let turns = (end - start) / cap
    for (const { key, ofPage } of schedule?.groups ?? []) {
      const sizes = new Map<number, number>()
      for (const group of ofPage.slice(start, end)) sizes.set(group, (sizes.get(group) ?? 0) + 1)
      for (const size of sizes.values()) turns = Math.max(turns, size / (maxPer?.[key] ?? cap))
    }
    return sum + Math.ceil(turns)
  }, 0)
}

function describeBudget(spec: BatchSpec, { summary, schedule }: PlannedBatch['plan']): string {
  const { targets: total, missing = 0 } = summary
  const budget = failureBudget(spec, total)
  const halts = budget ? `halts after more than ${formatCount(budget)}` : 'halts at the first'
  const rule = budget >= total && budget > 0 ? 'goes on, and reports them' : halts
  const canary = spec.canary && (schedule?.waves[0]?.targets ?? spec.canary)
  return canary && canary < total - missing ? `${rule}; pauses after a canary of ${formatCount(canary)}` : rule
}

function describeUndoSupport({ request: { spec }, warnings }: PlannedBatch): string {
  if (!findAction(spec).undoOptions) return `${findAction(spec).name} cannot be undone`
  return warnings.some(({ dataLoss }) => dataLoss)
    ? 'only in part: earlier values are stored, but deleted claims do not come back'
    : 'possible: earlier values are stored'
}
