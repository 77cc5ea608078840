import { describeRequest, failureBudget, holdsSlot, userContainer } from '../actions/policy.ts'
import { findAction } from '../actions/registry.ts'
import type { BatchSpec } from '../api/spec.ts'
import { DATA_LOSS } from '../client/plan-warnings.ts'
import type { PlanPreview } from '../client/prepare.ts'
import { ignoredNamespaceFlags } from '../plan/namespaces.ts'
import { formatCount, plural } from '../text/count.ts'
import { formatDuration } from '../text/duration.ts'

const MAX_LISTED = 8
const JOB_START_MS = 2500

export function field(name: string, value: string): string {
  return `${name && `${name}:`}`.padEnd(12) + value
}

/** What the user approves. */
export function planLines(proposal: PlanPreview): string[] {
  const { draft, plan, context, server, inProcess, warnings } = proposal
  const { spec } = draft
  return [
    field('Cluster', `${context} (${server})`),
    field(
      'Batch',
      inProcess ? `${draft.name}, run in this process` : `${draft.name}, in namespace ${draft.batchNamespace}`,
    ),
    field('Action', [describeRequest(spec), findAction(spec).detail].filter(Boolean).join(' ')),
    field(
      'Targets',
      `${formatCount(plan.summary.targets)}, in ${plural(plan.summary.pages, 'page')} of at most ${formatCount(plan.pageSize)}`,
    ),
    ...breakdown('Types', plan.byResource, 'type'),
    ...breakdown('Namespaces', plan.byNamespace, 'namespace'),
    ...Object.entries(plan.details ?? {}).flatMap(([heading, lines]) =>
      lines.map((line, index) => field(index ? '' : heading, line)),
    ),
    field('Pace', paceOf(proposal)),
    field('Time', timeOf(proposal)),
    field('Failures', budgetOf(spec, plan.summary.targets)),
    field('Undo', undoOf(proposal)),
    ...[...ignoredNamespaceFlags(draft.wish.spec.targets ?? {}, plan.header), ...warnings].map(
      (warning) => `Warning: ${warning}`,
    ),
  ]
}

function breakdown(title: string, counts: Map<string, number>, noun: string): string[] {
  const sorted = [...counts].sort((a, b) => b[1] - a[1])
  const width = formatCount(sorted[0]?.[1] ?? 0).length
  const lines = sorted.slice(0, MAX_LISTED).map(([name, count]) => `${formatCount(count).padStart(width)}  ${name}`)
  const rest = sorted.slice(MAX_LISTED)
  if (rest.length)
    lines.push(
      `${formatCount(rest.reduce((sum, [, count]) => sum + count, 0)).padStart(width)}  in ${plural(rest.length, `other ${noun}`)}`,
    )
  return lines.map((line, index) => field(index ? '' : title, line))
}

function capOf({ draft, clusterCap }: PlanPreview): number {
  return Math.min(draft.spec.maxParallel, clusterCap ?? Number.POSITIVE_INFINITY)
}

function paceOf(proposal: PlanPreview): string {
  const { spec } = proposal.draft
  const cap = capOf(proposal)
  const noun = holdsSlot(spec) ? 'object' : proposal.inProcess ? 'page' : 'Job'
  const capped = cap < spec.maxParallel ? ' (the cluster-wide cap)' : ''
  if (holdsSlot(spec) || userContainer(spec)) return `at most ${plural(cap, noun)} at once${capped}`
  const pages = Math.min(cap, Math.max(1, proposal.plan.summary.pages))
  const objects = Math.min(pages * spec.concurrency, proposal.plan.summary.targets)
  const factors = `${plural(pages, noun)}${pages === cap ? capped : ''} x --concurrency ${spec.concurrency}`
  return `at most ${plural(objects, 'object')} at once: ${factors}, ${spec.qps ? `${spec.qps} requests/s in all` : 'no ceiling on the rate'}`
}

function timeOf(proposal: PlanPreview): string {
  const {
    draft: { spec },
    plan: { summary },
    inProcess,
  } = proposal
  const waves = Math.ceil(summary.pages / capOf(proposal))
  if (holdsSlot(spec) || userContainer(spec))
    return `about ${waves > 1 ? `${formatCount(waves)} times ` : ''}as long as one page takes`
  if (!spec.qps) return 'as fast as the server allows'
  const requests = summary.targets * findAction(spec).policy.requestsPerTarget
  return `about ${formatDuration(Math.ceil(requests / spec.qps + (inProcess ? 0 : (waves * JOB_START_MS) / 1000)) * 1000)}, if the server keeps up`
}

function budgetOf(spec: BatchSpec, total: number): string {
  const budget = failureBudget(spec, total)
  const rule =
    budget >= total && budget > 0
      ? 'goes on, and reports them'
      : budget
        ? `halts after more than ${formatCount(budget)}`
        : 'halts at the first'
  return spec.canary && spec.canary < total ? `${rule}; pauses after a canary of ${formatCount(spec.canary)}` : rule
}

function undoOf({ draft: { spec }, warnings }: PlanPreview): string {
  if (!findAction(spec).undoOptions) return `${findAction(spec).name} cannot be undone`
  return warnings.some((warning) => warning.startsWith(DATA_LOSS))
    ? 'only in part: earlier values are stored, but deleted claims do not come back'
    : 'possible: earlier values are stored'
}
