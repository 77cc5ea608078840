import { describeRequest } from '../actions/policy.ts'
import { findAction } from '../actions/registry.ts'
import { type Batch, isCurrent, isOver, isThrottled, tasksInSlots } from '../api/batch.ts'
import type { Cause } from '../api/causes.ts'
import { OUTCOMES } from '../api/counts.ts'
import { DEFAULT_BATCH_NAMESPACE, taskId } from '../api/names.ts'
import type { BatchSpec } from '../api/spec.ts'
import { type BatchStatus, findCondition, headline, type Migration, type Task } from '../api/status.ts'
import type { Effect } from '../client/dry-run.ts'
import type { Result } from '../client/events.ts'
import type { Speed } from '../client/speed.ts'
import { formatCount, plural } from '../text/count.ts'
import { formatAge, formatDuration } from '../text/duration.ts'
import { clip } from '../text/safe.ts'
import { shellWord } from '../text/shell.ts'
import { field } from './plan-text.ts'

/** Makes a command that reaches the same batch in the same cluster. */
export type Commands = (verb: string, batch: Batch, flags?: string[]) => string

const MAX_EFFECTS = 20
const MAX_REQUEST_WIDTH = 48

export function commandsFor(inProcess: boolean, connectionSuffix: string): Commands {
  return (verb, { metadata: { name, namespace } }, flags = []) => {
    const elsewhere = namespace === DEFAULT_BATCH_NAMESPACE ? [] : ['-n', namespace]
    const place = inProcess ? ['--in-process'] : elsewhere
    return ['kubectl', 'concur', verb, name, ...flags, ...place].map(shellWord).join(' ') + connectionSuffix
  }
}

function countsText({ spec, status: { targets } }: Batch, words: Record<string, string> = {}): string {
  if (!targets) return 'not planned yet'
  const names: Record<string, string> = { changed: findAction(spec).policy.changedWord, ...words }
  const shown = [...OUTCOMES, 'pending' as const].filter((outcome) => outcome === 'changed' || targets[outcome])
  return shown.map((outcome) => `${formatCount(targets[outcome])} ${names[outcome] ?? outcome}`).join(', ')
}

/** The request, short enough for a column. */
export function briefRequest(spec: BatchSpec): string {
  const { resources = [] } = spec.targets
  const first = (count: number): string =>
    describeRequest({ ...spec, targets: { ...spec.targets, resources: resources.slice(0, count) } })
  let shown = resources.length
  while (shown > 1 && first(shown).length > MAX_REQUEST_WIDTH) shown--
  return clip(first(shown), MAX_REQUEST_WIDTH) + (shown < resources.length ? ` +${resources.length - shown} more` : '')
}

/** For a result that was there before this command, and that may no longer describe the cluster. */
export function historyLines({ metadata, status }: Batch, undo: Batch | undefined, now: number): string[] {
  const time = status.completionTime ?? metadata.creationTimestamp
  return [
    `Batch ${metadata.name} ran earlier: it ended at ${time}, ${formatAge(Math.max(0, now - Date.parse(time)))} ago.`,
    ...(undo ? [`Warning: it ${undoneText(undo)}.`] : []),
  ]
}

export function undoneText(undo: Batch): string {
  const how = !isOver(undo) ? 'is being' : undo.status.phase === 'Succeeded' ? 'was' : 'was partly'
  return `${how} undone by batch ${undo.metadata.name}`
}

export function rateText(rate: number): string {
  if (rate >= 10) return `${formatCount(Math.round(rate))}/s`
  return rate >= 0.5 ? `${rate.toFixed(1)}/s` : `${(rate * 60).toFixed(1)}/min`
}

export function progressText(batch: Batch, { rate, leftMs }: Speed): string {
  const { status } = batch
  if (!status.targets) return headline(status)?.message ?? 'waiting for the coordinator'
  const { total, pending, failed } = status.targets
  const done = total - pending
  return [
    `${formatCount(done)}/${formatCount(total)} (${total ? Math.floor((done * 100) / total) : 100}%)`,
    failed && `${formatCount(failed)} failed`,
    `${status.pages?.running ?? 0} running`,
    rate && rateText(rate),
    leftMs && `${formatDuration(Math.ceil(leftMs / 1000) * 1000)} left`,
    isThrottled(batch) && 'slowed down for the server',
  ]
    .filter(Boolean)
    .join(', ')
}

export function causeLines(causes: Cause[] = []): string[] {
  return causes.flatMap(({ count, reason, message, examples }) => [
    `  ${formatCount(count)} x ${reason}: ${message}`,
    `      ${examples.join(', ')}${count > examples.length ? ', ...' : ''}`,
  ])
}

/** The API server's Warning headers, and what the workers themselves warn of. */
function warningLines({ warnings }: BatchStatus): string[] {
  if (!warnings?.length) return []
  return warnings.flatMap(({ count, reason, message, examples }) => [
    `Warning${reason === 'Warning' ? ' from the server' : ''}, for ${plural(count, 'object')}: ${message}`,
    `      ${examples.join(', ')}${count > examples.length ? ', ...' : ''}`,
  ])
}

function migrationLines({ crd, storageVersion, trimmed, reason, oldVersionWriters }: Migration): string[] {
  return [
    trimmed
      ? `${crd}: ${reason ?? `storedVersions is now [${storageVersion}]`}, so older versions can be removed`
      : `${crd}: storedVersions was not trimmed: ${reason}`,
    ...(oldVersionWriters
      ? [
          `  Warning: these clients still write an old version, and must stop before it is removed: ${oldVersionWriters.join(', ')}`,
        ]
      : []),
  ]
}

function elapsed({ metadata, status }: Batch, now: number): string {
  const from = status.work?.round === 1 ? metadata.creationTimestamp : (status.startTime ?? status.completionTime ?? '')
  const ms = (Date.parse(status.completionTime ?? '') || now) - Date.parse(from)
  return formatDuration(Math.max(1, Math.round(ms / 1000) || 0) * 1000)
}

export function statusLines(batch: Batch, now: number): string[] {
  const { metadata, spec, status } = batch
  const state = findCondition(status, 'Reconciling') ?? headline(status)
  const blocked = findCondition(status, 'Blocked')
  const { pages, targets } = status
  const task = (one: Task): string =>
    [taskId(one), one.state, one.subject, one.since && formatAge(now - Date.parse(one.since)), one.blocked?.reason]
      .filter(Boolean)
      .join('  ')
  return [
    field('Batch', `${metadata.name}, in namespace ${metadata.namespace}`),
    field('Action', describeRequest(spec) + (spec.round > 1 ? `, round ${spec.round}` : '')),
    field(
      'Phase',
      `${status.phase ?? 'Pending'}: ${isCurrent(batch) ? state?.message : 'the coordinator has yet to see the latest spec'}`,
    ),
    ...(blocked ? [field('Blocked', `${blocked.reason}: ${blocked.message}`)] : []),
    field('Targets', `${targets ? `${formatCount(targets.total)}: ` : ''}${countsText(batch)}`),
    ...(pages
      ? [
          field(
            'Pages',
            `${formatCount(pages.total)}: ${formatCount(pages.succeeded)} succeeded, ${formatCount(pages.failed)} failed, ${pages.running} running`,
          ),
        ]
      : []),
    field('Pace', `max-parallel ${spec.maxParallel}, concurrency ${spec.concurrency}, qps ${spec.qps}`),
    field('Age', formatAge(now - Date.parse(metadata.creationTimestamp))),
    ...tasksInSlots(batch).map((one, index) => field(index ? '' : 'Slots', task(one))),
    ...(status.failures ? ['Failures:', ...causeLines(status.failures)] : []),
    ...warningLines(status),
    ...(status.migrations ?? []).flatMap(migrationLines),
  ]
}

export function listRows(
  batches: Batch[],
  { now, withNamespace }: { now: number; withNamespace: boolean },
): string[][] {
  const rows = batches.map(({ metadata, spec, status: { phase, targets, pages }, status }) => [
    metadata.namespace,
    metadata.name,
    briefRequest(spec),
    (phase ?? 'Pending') + (findCondition(status, 'Blocked') ? ',Blocked' : ''),
    targets ? `${targets.total - targets.pending}/${targets.total}` : '-',
    String(targets?.failed ?? 0),
    `${pages?.running ?? 0}/${spec.maxParallel}`,
    formatAge(now - Date.parse(metadata.creationTimestamp)),
  ])
  return [['NAMESPACE', 'NAME', 'ACTION', 'PHASE', 'DONE', 'FAILED', 'RUNNING', 'AGE'], ...rows].map((row) =>
    row.slice(withNamespace ? 0 : 1),
  )
}

/** What came of it, and the next command to run. */
export function resultLines(result: Result, command: Commands, inProcess: boolean): string[] {
  return [...warningLines(result.batch.status), ...endingLines(result, command, inProcess)]
}

function endingLines({ ending, batch, error }: Result, command: Commands, inProcess: boolean): string[] {
  const { name } = batch.metadata
  if (ending === 'ended') return endedLines(batch, command)
  if (ending === 'removed') return [`Batch ${name} was deleted before it ended: ${countsText(batch)}.`]
  const progress = batch.status.targets ? ` So far: ${countsText(batch)}.` : ''
  if (ending === 'paused' || inProcess) {
    const why =
      ending === 'paused'
        ? (headline(batch.status)?.message ?? '').replace(/^paused(; )?/, '')
        : ending === 'timeout'
          ? '--timeout has passed'
          : ''
    return [`Batch ${name} is paused${why && `: ${why}`}.${progress}`, `To go on: ${command('resume', batch)}`]
  }
  const why = {
    timeout: 'Stopped waiting after --timeout. ',
    lost: `The connection stayed lost: ${error?.message}. `,
    detached: '',
    interrupted: 'Interrupted. ',
  }
  const blocked = findCondition(batch.status, 'Blocked')
  return [
    `${why[ending]}Batch ${name} goes on in the cluster.${progress}`,
    ...(blocked ? [`It is blocked: ${blocked.reason}: ${blocked.message}`] : []),
    `To follow it: ${command('watch', batch)}`,
  ]
}

function endedLines(batch: Batch, command: Commands): string[] {
  const { metadata, spec, status } = batch
  const { phase, targets } = status
  const migrations = (status.migrations ?? []).flatMap(migrationLines)
  const undo = findAction(spec).undoOptions && targets?.changed ? [`To undo it: ${command('undo', batch)}`] : []
  if (phase === 'Succeeded') {
    const none = !targets?.total
      ? ' The selection matched nothing: 0 targets.'
      : targets.changed
        ? ''
        : ' Nothing needed changing.'
    return [
      `Batch ${metadata.name} succeeded in ${elapsed(batch, Date.now())}: ${countsText(batch)}.${none}`,
      ...migrations,
      ...undo,
    ]
  }
  const failure = findCondition(status, 'Failed')
  const retriable = phase !== 'Cancelled' && !['SubmissionIncomplete', 'StorageChanged'].includes(failure?.reason ?? '')
  return [
    `Batch ${metadata.name} ${phase === 'Cancelled' ? 'was' : `${phase?.toLowerCase()}:`} ${failure?.message}.`,
    ...(targets ? [`Targets: ${countsText(batch)}.`] : []),
    ...causeLines(status.failures),
    ...migrations,
    ...(targets?.failed ? [`To list the failures: ${command('failures', batch)}`] : []),
    ...(retriable ? [`To try again: ${command('retry', batch)}`] : []),
    ...undo,
  ]
}

export function dryRunLines(batch: Batch, effects: Effect[]): string[] {
  const { spec, status } = batch
  const word = findAction(spec).policy.changedWord
  const changed = word === 'changed' ? 'would change' : `would be ${word}`
  const rest = effects.slice(MAX_EFFECTS).reduce((sum, { count }) => sum + count, 0)
  const error = status.work?.error
  return [
    ...effects
      .slice(0, MAX_EFFECTS)
      .flatMap(({ count, lines, examples }) => [
        `${plural(count, 'object')}: ${lines.join(', ')}`,
        `      ${examples.join(', ')}${count > examples.length ? ', ...' : ''}`,
      ]),
    ...(rest ? [`${plural(rest, 'object')}: rarer changes`] : []),
    ...warningLines(status),
    ...(status.failures ? ['Refused:', ...causeLines(status.failures)] : []),
    ...(error ? [`Stopped: ${error.message}`] : []),
    `Dry run: ${countsText(batch, { changed, failed: 'would fail' })}. Nothing was changed.`,
  ]
}
