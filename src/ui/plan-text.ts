import { describeRequest, failureBudget, holdsSlot, userContainer } from '../actions/policy.ts'
import { findAction } from '../actions/registry.ts'
import type { BatchSpec } from '../api/spec.ts'
import { DATA_LOSS } from '../client/plan-warnings.ts'
import type { PlanPreview } from '../client/prepare.ts'
import { ignoredNamespaceFlags } from '../plan/namespaces.ts'
import { formatCount, plural } from '../text/count.ts'
import { formatDuration } from '../text/duration.ts'
import { type Field, fieldLines } from './fields.ts'

const MAX_LISTED = 8
const JOB_START_MS = 2500

/** The plan that the user approves. The plain printer and the dashboard each render it. */
export function summarizePlan(preview: PlanPreview): { fields: Field[]; warnings: string[] } {
  const { draft, plan, context, server, inProcess, warnings } = preview
  const { spec } = draft
  const { targets, pages } = plan.summary
  const fields: Field[] = [
    ['Cluster', `${context} (${server})`],
    ['Batch', `${draft.name}, ${inProcess ? 'run in this process' : `in namespace ${draft.batchNamespace}`}`],
    ['Action', [describeRequest(spec), findAction(spec).detail].filter(Boolean).join(' ')],
    ['Targets', `${formatCount(targets)}, in ${plural(pages, 'page')} of at most ${formatCount(plan.pageSize)}`],
    ['Types', ...breakdown(plan.byResource, 'type')],
    ['Namespaces', ...breakdown(plan.byNamespace, 'namespace')],
    ...Object.entries(plan.details ?? {}).map(([label, lines]): Field => [label, ...lines]),
    ['Pace', describePace(preview)],
    ['Time', estimateTime(preview)],
    ['Failures', describeBudget(spec, targets)],
    ['Undo', describeUndo(preview)],
  ]
  return { fields, warnings: [...ignoredNamespaceFlags(draft.wish.spec.targets ?? {}, plan.header), ...warnings] }
}

export function planLines(preview: PlanPreview): string[] {
  const { fields, warnings } = summarizePlan(preview)
  return [...fieldLines(fields), ...warnings.map((warning) => `Warning: ${warning}`)]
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

function effectiveCap({ draft, clusterCap }: PlanPreview): number {
  return Math.min(draft.spec.maxParallel, clusterCap ?? Number.POSITIVE_INFINITY)
}

function describePace(preview: PlanPreview): string {
  const { spec } = preview.draft
  const cap = effectiveCap(preview)
  const noun = holdsSlot(spec) ? 'object' : preview.inProcess ? 'page' : 'Job'
  const capped = cap < spec.maxParallel ? ' (the cluster-wide cap)' : ''
  if (holdsSlot(spec) || userContainer(spec)) return `at most ${plural(cap, noun)} at once${capped}`
  const pages = Math.min(cap, Math.max(1, preview.plan.summary.pages))
  const objects = Math.min(pages * spec.concurrency, preview.plan.summary.targets)
  const factors = `${plural(pages, noun)}${pages === cap ? capped : ''} x --concurrency ${spec.concurrency}`
  return `at most ${plural(objects, 'object')} at once: ${factors}, ${spec.qps ? `${spec.qps} requests/s in all` : 'no ceiling on the rate'}`
}

function estimateTime(preview: PlanPreview): string {
  const { spec } = preview.draft
  const { summary } = preview.plan
  const waves = Math.ceil(summary.pages / effectiveCap(preview))
  if (holdsSlot(spec) || userContainer(spec))
    return `about ${waves > 1 ? `${formatCount(waves)} times ` : ''}as long as one page takes`
  if (!spec.qps) return 'as fast as the server allows'
  const requests = summary.targets * findAction(spec).policy.requestsPerTarget
  return `about ${formatDuration(Math.ceil(requests / spec.qps + (preview.inProcess ? 0 : (waves * JOB_START_MS) / 1000)) * 1000)}, if the server keeps up`
}

function describeBudget(spec: BatchSpec, total: number): string {
  const budget = failureBudget(spec, total)
  const rule =
    budget >= total && budget > 0
      ? 'goes on, and reports them'
      : budget
        ? `halts after more than ${formatCount(budget)}`
        : 'halts at the first'
  return spec.canary && spec.canary < total ? `${rule}; pauses after a canary of ${formatCount(spec.canary)}` : rule
}

function describeUndo({ draft: { spec }, warnings }: PlanPreview): string {
  if (!findAction(spec).undoOptions) return `${findAction(spec).name} cannot be undone`
  return warnings.some((warning) => warning.startsWith(DATA_LOSS))
    ? 'only in part: earlier values are stored, but deleted claims do not come back'
    : 'possible: earlier values are stored'
}
