import { describeRequest } from '../../../actions/policy.ts'
import { type Batch, isOver, isThrottled } from '../../../api/batch.ts'
import { isAtWork } from '../../../api/status.ts'
import { formatCount, plural } from '../../../text/count.ts'
import { formatAge } from '../../../text/duration.ts'
import { shownCap } from '../../order-text.ts'
import { briefRequest, formatPercent, rateText } from '../../phrases.ts'
import type { BatchCache, CachedBatch } from '../batch-cache.ts'
import type { BatchKeys } from '../batch-keys.ts'
import { progressBar } from '../charts.ts'
import type { ClusterInfo } from '../cluster-info.ts'
import { faint, joined, type Line, spread, strong, toned } from '../line.ts'
import { List } from '../list.ts'
import { phaseLine, progressLines, rateLine, reasonLines, requestLine, shownPhase } from '../summary.ts'
import type { Column } from '../table.ts'
import { type Block, inside, plainRows, type View } from '../view.ts'

export interface BatchesViewOptions {
  cache: BatchCache
  keys: BatchKeys
  cluster: ClusterInfo
  namespace?: string
  onOpen(cached: CachedBatch): void
  onNew(): void
  onMigrate(): void
}

const GAUGE_WIDTH = 10

function columnsFor(width: number): Column<CachedBatch>[] {
  const cells = width >= 150 ? 30 : width >= 70 ? 8 : 0
  const count = ({ status: { targets } }: Batch): string =>
    targets ? `${formatCount(targets.total - targets.pending)}/${formatCount(targets.total)}` : '-'
  const done = ({ status: { targets } }: Batch): Line =>
    targets ? [...progressBar(targets, cells, '━─'), formatPercent(targets).padStart(5)] : []
  const slots = (batch: Batch): string => `${batch.status.pages?.running ?? 0}/${shownCap(batch)}`
  const failed = (many = 0): Line => (many ? [toned('bad', formatCount(many))] : [faint('0')])
  const rate = ({ batch, rate }: CachedBatch): Line => [
    isThrottled(batch) ? toned('warn', '▼ ') : '',
    rate ? rateText(rate) : '',
  ]
  const age = ({ metadata }: Batch): string => formatAge(Date.now() - Date.parse(metadata.creationTimestamp))
  return [
    { title: 'NAMESPACE', from: 140, cell: ({ batch }) => [faint(batch.metadata.namespace)] },
    { title: 'NAME', cell: ({ batch }) => [batch.metadata.name] },
    { title: 'ACTION', from: 96, cell: ({ batch }) => [briefRequest(batch.spec)] },
    { title: 'PHASE', width: 11, cell: ({ batch }) => phaseLine(shownPhase(batch)) },
    { title: 'DONE', width: cells + 5, right: !cells, cell: ({ batch }) => done(batch) },
    { title: 'TARGETS', from: 130, right: true, cell: ({ batch }) => [count(batch)] },
    { title: 'FAILED', from: 50, width: 6, right: true, cell: ({ batch }) => failed(batch.status.targets?.failed) },
    { title: 'SLOTS', from: 60, right: true, cell: ({ batch }) => (isOver(batch) ? [] : [slots(batch)]) },
    { title: 'RATE', from: 110, width: 9, right: true, cell: rate },
    { title: 'LEFT', from: 120, width: 6, right: true, cell: ({ leftMs }) => [leftMs ? formatAge(leftMs) : ''] },
    { title: 'AGE', from: 44, width: 5, right: true, cell: ({ batch }) => [age(batch)] },
  ]
}

function unfinishedThenNewest({ batch: a }: CachedBatch, { batch: b }: CachedBatch): number {
  const field = a.metadata.creationTimestamp === b.metadata.creationTimestamp ? 'name' : 'creationTimestamp'
  return Number(isOver(a)) - Number(isOver(b)) || (a.metadata[field] < b.metadata[field] ? 1 : -1)
}

export function batchesView(options: BatchesViewOptions): View {
  const { cache, keys, cluster, namespace, onOpen } = options
  const list = new List<CachedBatch>({
    items: () => (cache.synced ? [...cache.batches.values()].sort(unfinishedThenNewest) : []),
    text: ({ batch }) =>
      `${batch.metadata.namespace} ${batch.metadata.name} ${describeRequest(batch.spec)} ${shownPhase(batch)}`,
  })
  return {
    title: () => 'batches',
    badge: () => slotsLine(options),
    field: () => list.field(),
    hint: () => list.hint(),
    bindings() {
      const chosen = list.chosen
      const migrate = cluster.unmigrated.length ? 'migrate' : undefined
      return list.bindings([
        ...(chosen ? [{ keys: ['enter'], label: 'open', help: 'Open the batch', run: () => onOpen(chosen) }] : []),
        { keys: ['n'], label: 'new', help: 'Start a new batch', run: options.onNew },
        { keys: ['m'], label: migrate, help: 'Migrate a CRD that has old stored versions', run: options.onMigrate },
        ...(chosen ? keys.for(chosen) : []),
      ])
    },
    draw({ width, height }) {
      const empty = cache.synced ? 'No batches yet. Press n to start one.' : 'Reading the batches…'
      if (height < 10)
        return [plainRows(list.draw(columnsFor(width - 1), { width: width - 1, height }, empty).lines, width)]
      const { warning, unmigrated } = cluster
      const offer = unmigrated.length ? [toned('warn', `${plural(unmigrated.length, 'CRD')} to migrate: m`)] : []
      const top = [
        [],
        spread(countByPhase(cache), offer, width - 2),
        ...(warning ? [[toned('warn', `! ${warning}`)]] : []),
      ]
      const preview = previewPanel(height >= 18 ? list.chosen : undefined, width)
      const panel = { width, height: height - top.length - preview.height }
      const { lines, position } = list.draw(columnsFor(inside(panel).width), inside(panel), empty)
      const title = [strong('Batches'), ` in ${namespace ?? 'all namespaces'}`]
      return [plainRows(top, width), [{ ...panel, title, lines, footer: position }], [preview]]
    },
  }
}

/** The chosen batch in three lines, the last of which is what matters most about it. */
function previewPanel(cached: CachedBatch | undefined, width: number): Block {
  if (!cached) return { width, height: 0, lines: [] }
  const { batch } = cached
  const text = width - 4
  const [cause] = batch.status.failures ?? []
  const failure = cause && [toned('bad', `✗ ${formatCount(cause.count)} `), `${cause.reason}: ${cause.message}`]
  const [reason] = reasonLines(cached, text, 1)
  const highlight = isOver(batch) ? (failure ?? reason) : (reason ?? failure ?? rateLine(cached, text))
  const lines = [requestLine(batch, text), ...progressLines(batch, text).slice(1), highlight ?? []]
  return { width, height: 5, title: [strong(batch.metadata.name)], lines }
}

function countByPhase(cache: BatchCache): Line {
  const phases = [...cache.batches.values()].map(({ batch }) => shownPhase(batch)).sort()
  const counts = [...new Set(phases)].map((phase) => [
    ...phaseLine(phase),
    ` ${phases.filter((one) => one === phase).length}`,
  ])
  return joined(counts, '  ')
}

function slotsLine({ cache, namespace, cluster: { clusterCap } }: BatchesViewOptions): Line {
  const used = [...cache.batches.values()]
    .flatMap(({ batch }) => batch.status.work?.tasks ?? [])
    .filter(isAtWork).length
  if (!clusterCap) return [faint('slots '), String(used)]
  if (namespace) return [faint('slots '), `${used} here, of ${clusterCap}`]
  const full = Math.min(GAUGE_WIDTH, Math.ceil((used * GAUGE_WIDTH) / clusterCap))
  const gauge = [toned(used >= clusterCap ? 'warn' : 'accent', '━'.repeat(full)), faint('─'.repeat(GAUGE_WIDTH - full))]
  return [faint('slots '), ...gauge, ` ${used}/${clusterCap}`]
}
