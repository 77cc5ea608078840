import { holdsSlot } from '../../../actions/policy.ts'
import { type Batch, isOver, tasksInSlots } from '../../../api/batch.ts'
import type { Cause } from '../../../api/causes.ts'
import { sumCounts } from '../../../api/counts.ts'
import { taskId } from '../../../api/names.ts'
import type { Task } from '../../../api/status.ts'
import { formatCount } from '../../../text/count.ts'
import { formatAge } from '../../../text/duration.ts'
import { shownCap } from '../../order-text.ts'
import type { CachedBatch } from '../batch-cache.ts'
import type { BatchKeys } from '../batch-keys.ts'
import { progressBar } from '../charts.ts'
import { faint, joined, type Line, strong, toned, wrap } from '../line.ts'
import { List } from '../list.ts'
import { MAP_LEGEND, pageMap } from '../page-map.ts'
import { phaseBadge, progressLines, rateChart, rateFigures, rateLine, reasonLines, requestLine } from '../summary.ts'
import type { Column } from '../table.ts'
import { type Block, inside, type Layout, plainRows, type Size, type View } from '../view.ts'

const MIN_PANEL = 4
const CHART_FROM = 30
const SIDE_BY_SIDE_FROM = 76
const SLOT_BAR = 12
const LEGEND_WIDTH = 37

export function liveView(cached: CachedBatch, keys: BatchKeys, hint?: () => Line | undefined): View {
  const slots = new List<Task>({
    items: () => tasksInSlots(cached.batch),
    id: taskId,
    text: (task) => `${taskId(task)} ${task.state} ${task.subject ?? ''} ${task.blocked?.reason ?? ''}`,
  })
  return {
    title: () => cached.batch.metadata.name,
    badge: () => phaseBadge(cached.batch),
    field: () => slots.field(),
    hint: () => slots.hint() ?? hint?.(),
    bindings() {
      const run = (): void => keys.openLogs(cached, slots.chosen && taskId(slots.chosen))
      return slots.bindings([...keys.for(cached), { keys: ['enter'], help: "Follow the log of this slot's Job", run }])
    },
    draw: (size) => drawLive(cached, slots, size),
  }
}

function drawLive(cached: CachedBatch, slots: List<Task>, { width, height }: Size): Layout {
  const { batch } = cached
  const text = width - 2
  const showsChart = height >= CHART_FROM && !isOver(batch)
  const summary = [
    requestLine(batch, text),
    ...progressLines(batch, text),
    ...(isOver(batch) || showsChart ? [] : [rateLine(cached, text)]),
    ...reasonLines(cached, text, height < 12 ? 2 : 4),
  ]
  const top = height >= 18 ? [[], ...summary, []] : summary
  const chart = { width, height: showsChart ? Math.floor(height / 5) : 0 }
  const room = Math.max(0, height - top.length - chart.height)
  const { failures: failed = [], warnings = [] } = batch.status
  const causes = [...failed, ...warnings.map((cause) => ({ ...cause, isWarning: true }))].filter((cause) =>
    slots.matches(`${cause.reason} ${cause.message} ${cause.examples.join(' ')}`),
  )
  if (room < 2 * MIN_PANEL) {
    const brief = drawCauses(causes, { width: text, height: Math.min(room, causes.length) })
    const left = room - brief.length
    const busy = left > 0 ? slots.draw(slotColumns(batch), { width: text, height: left }, '').lines : []
    return [plainRows([...top, ...brief, ...busy], width, height)]
  }

  const maxHeight = isOver(batch) ? room - MIN_PANEL : Math.max(MIN_PANEL, Math.floor(room * 0.45))
  const lines = drawCauses(causes, inside({ width, height: maxHeight }))
  const title = warnings.length
    ? [strong(failed.length ? 'Failures and warnings' : 'Warnings')]
    : [strong('Failures'), ' by cause']
  const failures = { width, height: lines.length && lines.length + 2, title, lines }
  const rate = {
    ...chart,
    title: [strong('Rate '), ...rateFigures(cached, text)],
    lines: rateChart(cached, inside(chart)),
  }
  return [
    plainRows(top, width),
    [rate],
    ...workPanels(batch, slots, { width, height: room - failures.height }),
    [failures],
  ]
}

function workPanels(batch: Batch, slots: List<Task>, size: Size): Layout {
  const { width, height } = size
  if (isOver(batch) && !batch.status.work?.tasks.length) return [[pagesPanel(batch, size)]]
  if (width >= SIDE_BY_SIDE_FROM) {
    const right = Math.max(LEGEND_WIDTH, Math.floor(width * 0.45))
    return [[slotsPanel(batch, slots, { width: width - right, height }), pagesPanel(batch, { width: right, height })]]
  }
  if (height < 2 * MIN_PANEL) return [[slotsPanel(batch, slots, size)]]
  const below = Math.max(3, Math.floor(height / 3))
  return [[slotsPanel(batch, slots, { width, height: height - below })], [pagesPanel(batch, { width, height: below })]]
}

function slotsPanel(batch: Batch, slots: List<Task>, size: Size): Block {
  const { lines, position } = slots.draw(slotColumns(batch), inside(size), 'Nothing is at work.')
  const title = [strong('Slots'), ` ${batch.status.pages?.running ?? 0} of ${shownCap(batch)}`]
  return { ...size, title, lines, footer: position }
}

export function pagesPanel({ status: { work, pages } }: Batch, size: Size): Block {
  const { lines, pagesPerCell } = pageMap(work, inside(size))
  const title = joined([
    [strong('Pages'), pages ? ` ${formatCount(pages.succeeded)} of ${formatCount(pages.total)}` : ''],
    pagesPerCell > 1 && [faint(`${pagesPerCell} a cell`)],
  ])
  return { ...size, title, lines, footer: MAP_LEGEND }
}

/** The columns depend on the batch and not on its present tasks, so that they stay put as Jobs come and go. */
function slotColumns({ spec, status }: Batch): Column<Task>[] {
  const now = Date.now()
  const showsProgress = (status.targets?.total ?? 0) > (status.pages?.total ?? 0)
  const showsTarget = holdsSlot(spec) || !showsProgress
  const showsNamespace = !showsTarget && spec.split === 'namespace'
  const done = ({ counts }: Task): number => (counts ? sumCounts(counts) : 0)
  const bar = (task: Task): Line => {
    const { size: total, counts } = task
    return total ? progressBar({ total, failed: counts?.failed ?? 0, pending: total - done(task) }, SLOT_BAR, '━─') : []
  }
  const count = (task: Task): Line => (task.size ? [`${done(task)}/${task.size}`] : [])
  const progress: Column<Task>[] = [
    { title: '', width: SLOT_BAR, from: showsTarget || showsNamespace ? 85 : 50, cell: bar },
    { title: 'DONE', right: true, from: showsTarget ? 60 : 0, cell: count },
  ]
  return [
    { title: 'JOB', from: showsTarget ? 50 : 0, cell: (task) => [taskId(task)] },
    ...(showsTarget ? [{ title: 'TARGET', cell: (task: Task) => [task.subject ?? taskId(task)] }] : []),
    ...(showsNamespace ? [{ title: 'NAMESPACE', from: 50, cell: (task: Task) => [task.subject ?? ''] }] : []),
    { title: 'STATE', cell: stateCell },
    ...(showsProgress ? progress : []),
    { title: 'AGE', right: true, cell: ({ since }) => [since ? formatAge(now - Date.parse(since)) : '-'] },
  ]
}

function stateCell({ state, blocked, throttled, awaiting }: Task): Line {
  if (blocked) return [toned('warn', `! ${blocked.reason}`)]
  if (state === 'Held') return [toned('bad', '✗ Held')]
  if (state !== 'Working') return [faint(state)]
  return throttled ? [toned('warn', '▼ Slowed')] : [toned('accent', awaiting ? 'Awaiting' : state)]
}

/** Shows each cause with its examples and whole message where there is room, and in one line where there is not. */
function drawCauses(causes: (Cause & { isWarning?: boolean })[], { width, height }: Size): Line[] {
  const linesEach = Math.max(1, Math.floor(height / (causes.length || 1)))
  const digits = Math.max(...causes.map(({ count }) => formatCount(count).length))
  const indent = ' '.repeat(Math.max(0, digits + 3))
  return causes
    .flatMap(({ count, reason, message, examples, isWarning }): Line[] => {
      const text = isWarning ? message : `${reason}: ${message}`
      const [first = '', ...rest] = wrap(text, width - indent.length, Math.max(1, linesEach - 1))
      const names = faint(`${indent}${examples.join(', ')}${count > examples.length ? ', …' : ''}`)
      return [
        [toned(isWarning ? 'warn' : 'bad', `${isWarning ? '!' : '✗'} ${formatCount(count).padStart(digits)} `), first],
        ...rest.map((part) => [indent, part]),
        ...(linesEach > 1 ? [[names]] : []),
      ]
    })
    .slice(0, height)
}
