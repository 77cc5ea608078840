import { type Batch, isCurrent, isOver, isThrottled } from '../../api/batch.ts'
import { findCondition, headline, type Phase } from '../../api/status.ts'
import { formatCount } from '../../text/count.ts'
import { formatAge } from '../../text/duration.ts'
import { shownCap, waveText } from '../order-text.ts'
import { briefRequest, formatPercent, outcomeCounts, rateText } from '../phrases.ts'
import type { CachedBatch } from './batch-cache.ts'
import { barChart, progressBar } from './charts.ts'
import { faint, joined, type Line, lineWidth, spread, strong, type Tone, toned, wrapped } from './line.ts'
import type { Size } from './view.ts'

const PHASES: Record<Phase | 'Blocked', [glyph: string, tone: Tone]> = {
  Blocked: ['!', 'warn'],
  Pending: ['○', 'faint'],
  Planning: ['○', 'accent'],
  Running: ['●', 'accent'],
  Paused: ['║', 'warn'],
  Halted: ['■', 'bad'],
  Succeeded: ['✓', 'good'],
  Failed: ['✗', 'bad'],
  Cancelled: ['×', 'faint'],
}
/** Reasons that the phase and the progress bar already show. */
const OBVIOUS_REASONS = ['Progressing', 'Succeeded']

/** The phase as the screens show it, where Blocked counts as one. */
export function shownPhase({ status }: Batch): Phase | 'Blocked' {
  return findCondition(status, 'Blocked') ? 'Blocked' : (status.phase ?? 'Pending')
}

export function phaseLine(phase: Phase | 'Blocked'): Line {
  const [glyph, tone] = PHASES[phase]
  return [toned(tone, `${glyph} ${phase}`)]
}

export function phaseBadge(batch: Batch): Line {
  const end = Date.parse(batch.status.completionTime ?? '') || Date.now()
  return [...phaseLine(shownPhase(batch)), faint(` ${formatAge(end - Date.parse(batch.metadata.creationTimestamp))}`)]
}

export function requestLine(batch: Batch, width: number): Line {
  const { spec } = batch
  const wave = waveText(batch)
  const request = joined([
    [briefRequest(spec)],
    spec.round > 1 && [`round ${spec.round}`],
    wave !== undefined && [`wave ${wave}`],
  ])
  const qps = width >= 60 && [faint('qps '), spec.qps ? String(spec.qps) : 'no limit']
  return spread(request, joined([[faint('cap '), strong(String(shownCap(batch)))], qps]), width)
}

export function progressLines(batch: Batch, width: number): Line[] {
  const { targets } = batch.status
  if (!targets) return [[faint('░'.repeat(Math.max(0, width)))], [faint('not planned yet')]]
  const total = formatCount(targets.total)
  const done = formatCount(targets.total - targets.pending).padStart(total.length)
  const figures = [strong(formatPercent(targets).padStart(5)), `  ${done}/${total}`]
  const counts = outcomeCounts(batch)
    .filter(({ outcome }) => outcome !== 'failed')
    .map(({ count, word }) => [formatCount(count), faint(` ${word}`)])
  if (targets.failed) counts.unshift([toned('bad', `✗ ${formatCount(targets.failed)} failed`)])
  return [[...progressBar(targets, Math.max(1, width - lineWidth(figures))), ...figures], joined(counts)]
}

export function rateFigures({ batch, rate, leftMs }: CachedBatch, width: number): Line {
  return joined([
    rate ? [strong(rateText(rate))] : [faint(batch.status.phase === 'Running' ? 'measuring…' : 'not running')],
    leftMs && [`${formatAge(Math.max(1000, leftMs))} left`],
    isThrottled(batch) && [toned('warn', width >= 70 ? '▼ throttled to spare the server' : '▼ throttled')],
  ])
}

export function rateChart({ batch, rates }: CachedBatch, size: Size): Line[] {
  return barChart(rates, size, isThrottled(batch) ? 'warn' : 'accent')
}

export function rateLine(cached: CachedBatch, width: number): Line {
  const figures = rateFigures(cached, width)
  const room = Math.min(Math.floor(width / 3), width - lineWidth(figures) - 1)
  return room > 0 ? [...rateChart(cached, { width: room, height: 1 }).flat(), ' ', ...figures] : figures
}

/** Says why the batch is waiting, blocked or stopped. Empty while it makes progress. */
export function reasonLines({ batch, removed }: CachedBatch, width: number, maxLines: number): Line[] {
  if (removed) return wrapped('bad', '✗ This batch has been deleted.', width, maxLines)
  if (!isCurrent(batch)) return wrapped('faint', 'Waiting for the coordinator…', width, maxLines)
  const { type, reason, message } = headline(batch.status) ?? {}
  if (!reason || !message || OBVIOUS_REASONS.includes(reason)) return []
  if (type === 'Blocked') return wrapped('warn', `! ${reason}: ${message}`, width, maxLines)
  const sentence = message.charAt(0).toUpperCase() + message.slice(1)
  return isOver(batch)
    ? wrapped('bad', `✗ ${sentence}`, width, maxLines)
    : wrapped(undefined, sentence, width, maxLines)
}
