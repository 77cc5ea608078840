import { findAction } from '../../actions/registry.ts'
import { type Batch, isCurrent, isOver, isThrottled } from '../../api/batch.ts'
import { OUTCOMES } from '../../api/counts.ts'
import { findCondition, headline, type Phase } from '../../api/status.ts'
import { formatCount } from '../../text/count.ts'
import { formatAge } from '../../text/duration.ts'
import { briefRequest, rateText } from '../batch-text.ts'
import type { Tracked } from './board.ts'
import { barChart, formatPercent, progressBar } from './charts.ts'
import { faint, joined, type Line, lineWidth, spread, strong, type Tone, toned, wrapped } from './line.ts'
import type { Size } from './view.ts'

const PHASES: Record<Phase, [glyph: string, tone: Tone]> = {
  Pending: ['○', 'faint'],
  Planning: ['○', 'accent'],
  Running: ['●', 'accent'],
  Paused: ['║', 'warn'],
  Halted: ['■', 'bad'],
  Succeeded: ['✓', 'good'],
  Failed: ['✗', 'bad'],
  Cancelled: ['×', 'faint'],
}
/** The rest of the screen already says these. */
const PLAIN_TO_SEE = ['Progressing', 'Succeeded']

export function phaseLine({ status }: Batch): Line {
  if (findCondition(status, 'Blocked')) return [toned('warn', '! Blocked')]
  const phase = status.phase ?? 'Pending'
  return [toned(PHASES[phase][1], `${PHASES[phase][0]} ${phase}`)]
}

export function phaseBadge(batch: Batch, now: number): Line {
  const end = Date.parse(batch.status.completionTime ?? '') || now
  return [...phaseLine(batch), faint(` ${formatAge(Math.max(0, end - Date.parse(batch.metadata.creationTimestamp)))}`)]
}

export function requestLine({ spec }: Batch, width: number): Line {
  const request = joined([[briefRequest(spec)], spec.round > 1 && [`round ${spec.round}`]])
  const qps = width >= 60 && [faint('qps '), spec.qps ? String(spec.qps) : 'no limit']
  return spread(request, joined([[faint('cap '), strong(String(spec.maxParallel))], qps]), width)
}

export function progressLines({ spec, status: { targets } }: Batch, width: number): Line[] {
  if (!targets) return [[faint('░'.repeat(Math.max(0, width)))], [faint('not planned yet')]]
  const total = formatCount(targets.total)
  const done = formatCount(targets.total - targets.pending).padStart(total.length)
  const figures = [strong(formatPercent(targets).padStart(5)), `  ${done}/${total}`]
  const counts = [...OUTCOMES, 'pending' as const]
    .filter((outcome) => outcome === 'changed' || targets[outcome])
    .sort((a, b) => Number(b === 'failed') - Number(a === 'failed'))
    .map((outcome): Line => {
      const count = formatCount(targets[outcome])
      return outcome === 'failed'
        ? [toned('bad', `✗ ${count} failed`)]
        : [count, faint(` ${outcome === 'changed' ? findAction(spec).policy.changedWord : outcome}`)]
    })
  return [[...progressBar(targets, Math.max(1, width - lineWidth(figures))), ...figures], joined(counts)]
}

export function rateFigures({ batch, rate, leftMs }: Tracked, width: number): Line {
  return joined([
    rate ? [strong(rateText(rate))] : [faint(batch.status.phase === 'Running' ? 'measuring…' : 'not running')],
    leftMs && [`${formatAge(Math.max(1000, leftMs))} left`],
    isThrottled(batch) && [toned('warn', width >= 70 ? '▼ throttled to spare the server' : '▼ throttled')],
  ])
}

export function rateChart({ batch, rates }: Tracked, size: Size): Line[] {
  return barChart(rates, size, isThrottled(batch) ? 'warn' : 'accent')
}

export function rateLine(tracked: Tracked, width: number): Line {
  const figures = rateFigures(tracked, width)
  const room = Math.min(Math.floor(width / 3), width - lineWidth(figures) - 1)
  return room > 0 ? [...rateChart(tracked, { width: room, height: 1 }).flat(), ' ', ...figures] : figures
}

/** Why the batch is not simply working, if it is not. */
export function reasonLines({ batch, removed }: Tracked, width: number, most: number): Line[] {
  if (removed) return wrapped('bad', '✗ This batch has been deleted.', width, most)
  if (!isCurrent(batch)) return wrapped('faint', 'Waiting for the coordinator…', width, most)
  const { type, reason, message } = headline(batch.status) ?? {}
  if (!reason || !message || PLAIN_TO_SEE.includes(reason)) return []
  if (type === 'Blocked') return wrapped('warn', `! ${reason}: ${message}`, width, most)
  const sentence = message.charAt(0).toUpperCase() + message.slice(1)
  return isOver(batch) ? wrapped('bad', `✗ ${sentence}`, width, most) : wrapped(undefined, sentence, width, most)
}
