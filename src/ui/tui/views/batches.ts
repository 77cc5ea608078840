import { describeRequest } from '../../../actions/policy.ts'
import { type Batch, isOver, isThrottled } from '../../../api/batch.ts'
import { isAtWork } from '../../../api/status.ts'
import { formatCount, plural } from '../../../text/count.ts'
import { formatAge } from '../../../text/duration.ts'
import { briefRequest, rateText } from '../../batch-text.ts'
import type { BatchKeys } from '../batch-keys.ts'
import type { Board, Tracked } from '../board.ts'
import { formatPercent, progressBar } from '../charts.ts'
import { faint, joined, type Line, plainText, spread, strong, toned } from '../line.ts'
import { List } from '../list.ts'
import { phaseLine, progressLines, rateLine, reasonLines, requestLine } from '../summary.ts'
import type { Surroundings } from '../surroundings.ts'
import type { Column } from '../table.ts'
import { type Block, inside, plainRows, type View } from '../view.ts'

export interface Overview {
  board: Board
  keys: BatchKeys
  surroundings: Pick<Surroundings, 'clusterCap' | 'warning' | 'unmigrated'>
  namespace?: string
  onOpen(tracked: Tracked): void
  onNew(): void
  onMigrate(): void
}

const GAUGE = 10

const bar =
  (width: number) =>
  ({ batch: { status } }: Tracked): Line =>
    status.targets ? [...progressBar(status.targets, width, '━─'), formatPercent(status.targets).padStart(5)] : []

function columnsFor(width: number): Column<Tracked>[] {
  const cells = width >= 150 ? 30 : width >= 70 ? 8 : 0
  const count = ({ status: { targets } }: Batch): string =>
    targets ? `${formatCount(targets.total - targets.pending)}/${formatCount(targets.total)}` : '-'
  const failed = (many = 0): Line => (many ? [toned('bad', formatCount(many))] : [faint('0')])
  const rate = ({ batch, rate }: Tracked): Line => [
    isThrottled(batch) ? toned('warn', '▼ ') : '',
    rate ? rateText(rate) : '',
  ]
  const age = ({ metadata }: Batch): string =>
    formatAge(Math.max(0, Date.now() - Date.parse(metadata.creationTimestamp)))
  return [
    { title: 'NAMESPACE', from: 140, cell: ({ batch }) => [faint(batch.metadata.namespace)] },
    { title: 'NAME', cell: ({ batch }) => [batch.metadata.name] },
    { title: 'ACTION', from: 96, cell: ({ batch }) => [briefRequest(batch.spec)] },
    { title: 'PHASE', width: 11, cell: ({ batch }) => phaseLine(batch) },
    { title: 'DONE', width: cells + 5, right: !cells, cell: bar(cells) },
    { title: 'TARGETS', from: 130, right: true, cell: ({ batch }) => [count(batch)] },
    { title: 'FAILED', from: 50, width: 6, right: true, cell: ({ batch }) => failed(batch.status.targets?.failed) },
    {
      title: 'SLOTS',
      from: 60,
      right: true,
      cell: ({ batch }) => (isOver(batch) ? [] : [`${batch.status.pages?.running ?? 0}/${batch.spec.maxParallel}`]),
    },
    { title: 'RATE', from: 110, width: 9, right: true, cell: rate },
    { title: 'LEFT', from: 120, width: 6, right: true, cell: ({ leftMs }) => [leftMs ? formatAge(leftMs) : ''] },
    { title: 'AGE', from: 44, width: 5, right: true, cell: ({ batch }) => [age(batch)] },
  ]
}

function unfinishedThenNewest({ batch: a }: Tracked, { batch: b }: Tracked): number {
  const field = a.metadata.creationTimestamp === b.metadata.creationTimestamp ? 'name' : 'creationTimestamp'
  return Number(isOver(a)) - Number(isOver(b)) || (a.metadata[field] < b.metadata[field] ? 1 : -1)
}

export function batchesView(overview: Overview): View {
  const { board, keys, surroundings, namespace } = overview
  const list = new List<Tracked>({
    items: () => (board.synced ? [...board.batches.values()].sort(unfinishedThenNewest) : []),
    text: ({ batch }) =>
      [batch.metadata.namespace, batch.metadata.name, describeRequest(batch.spec), plainText(phaseLine(batch))].join(
        ' ',
      ),
  })
  return {
    title: () => 'batches',
    badge: () => slotsLine(overview),
    field: () => list.field(),
    hint: () => list.hint(),
    bindings() {
      const chosen = list.chosen
      const migrate = surroundings.unmigrated.length ? 'migrate' : undefined
      return list.bindings([
        ...(chosen
          ? [{ keys: ['enter'], label: 'open', help: 'Open the batch', run: () => overview.onOpen(chosen) }]
          : []),
        { keys: ['n'], label: 'new', help: 'Start a new batch', run: overview.onNew },
        { keys: ['m'], label: migrate, help: 'Migrate a CRD that has old stored versions', run: overview.onMigrate },
        ...(chosen ? keys.for(chosen) : []),
      ])
    },
    draw({ width, height }) {
      const empty = board.synced ? 'No batches yet. Press n to start one.' : 'Reading the batches…'
      if (height < 10)
        return [plainRows(list.draw(columnsFor(width - 1), { width: width - 1, height }, empty).lines, width)]
      const { warning, unmigrated } = surroundings
      const offer = unmigrated.length ? [toned('warn', `${plural(unmigrated.length, 'CRD')} to migrate: m`)] : []
      const top = [[], spread(tally(board), offer, width - 2), ...(warning ? [[toned('warn', `! ${warning}`)]] : [])]
      const preview = previewOf(height >= 18 ? list.chosen : undefined, width)
      const panel = { width, height: height - top.length - preview.height }
      const { lines, position } = list.draw(columnsFor(inside(panel).width), inside(panel), empty)
      const title = [strong('Batches'), ` in ${namespace ?? 'all namespaces'}`]
      return [plainRows(top, width), [{ ...panel, title, lines, footer: position }], [preview]]
    },
  }
}

/** The chosen batch in three lines, the last of which is what matters most about it. */
function previewOf(tracked: Tracked | undefined, width: number): Block {
  if (!tracked) return { width, height: 0, lines: [] }
  const { batch } = tracked
  const text = width - 4
  const [cause] = batch.status.failures ?? []
  const failure = cause && [toned('bad', `✗ ${formatCount(cause.count)} `), `${cause.reason}: ${cause.message}`]
  const [reason] = reasonLines(tracked, text, 1)
  const news = isOver(batch) ? (failure ?? reason) : (reason ?? failure ?? rateLine(tracked, text))
  const lines = [requestLine(batch, text), ...progressLines(batch, text).slice(1), news ?? []]
  return { width, height: 5, title: [strong(batch.metadata.name)], lines }
}

function tally(board: Board): Line {
  const groups = new Map<string, { line: Line; count: number }>()
  for (const { batch } of board.batches.values()) {
    const line = phaseLine(batch)
    groups.set(plainText(line), { line, count: (groups.get(plainText(line))?.count ?? 0) + 1 })
  }
  return joined(
    [...groups]
      .sort(([a], [b]) => (a.slice(2) < b.slice(2) ? -1 : 1))
      .map(([, { line, count }]) => [...line, ` ${count}`]),
    '  ',
  )
}

function slotsLine({ board, namespace, surroundings: { clusterCap } }: Overview): Line {
  const used = [...board.batches.values()]
    .flatMap(({ batch }) => batch.status.work?.tasks ?? [])
    .filter(isAtWork).length
  if (!clusterCap) return [faint('slots '), String(used)]
  if (namespace) return [faint('slots '), `${used} here, of ${clusterCap}`]
  const full = Math.min(GAUGE, Math.ceil((used * GAUGE) / clusterCap))
  const gauge = [toned(used >= clusterCap ? 'warn' : 'accent', '━'.repeat(full)), faint('─'.repeat(GAUGE - full))]
  return [faint('slots '), ...gauge, ` ${used}/${clusterCap}`]
}
