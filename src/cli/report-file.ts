// --report FILE: checked before anything is changed, and written whole or not at all.
import { randomUUID } from 'node:crypto'
import { accessSync, constants, realpathSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { writeFile } from 'node:fs/promises'
import { dirname, extname, join } from 'node:path'
import type { TargetResult } from '../api/target-result.ts'
import type { FollowResult } from '../client/batches/events.ts'
import type { DryRunEffects } from '../client/report/dry-run-effects.ts'
import { formatReport, type ReportFormat } from '../client/report/formats.ts'
import { reportRows } from '../client/report/rows.ts'
import type { Session } from '../client/session.ts'
import { HintedError, InputError } from '../text/input-error.ts'
import { quoted } from '../text/safe.ts'
import { writeLines } from '../ui/terminal.ts'
import type { Invocation } from './command.ts'

/** A command's output, and the values of a patch, are not for every user of the machine. */
const WRITE_OPTIONS = { flag: 'wx', mode: 0o600 }

/** Throws InputError unless a report can be written there. Leaves no file behind. */
export function checkReportFile(path: string, { detach }: Invocation['flags']): void {
  if (detach)
    throw new InputError(
      '--report needs the result, which --detach does not wait for',
      'Run "kubectl concur report NAME" later.',
    )
  formatByExtension(path)
  try {
    const { draft, final } = resolvePaths(path)
    const existing = statSync(final, { throwIfNoEntry: false })
    if (path.endsWith('/') || (existing && !existing.isFile())) throw new Error('it is not a regular file')
    if (existing) accessSync(final, constants.W_OK)
    writeFileSync(draft, '', WRITE_OPTIONS)
    rmSync(draft)
  } catch (error) {
    throw new InputError(cannotWrite(path, error))
  }
}

/** Writes the report of a batch that was followed, or of a server dry run. */
export async function writeBatchReport(
  invocation: Invocation,
  session: Pick<Session, 'kube' | 'store'>,
  { batch, ending }: FollowResult,
  effects?: DryRunEffects,
): Promise<void> {
  const onWarning = (message: string): void => writeLines(invocation.streams.stderr, [`Warning: ${message}.`])
  if (ending === 'removed' || ending === 'lost')
    return onWarning("no report was written: the batch's records cannot be read")
  await writeReport(invocation, reportRows(session, batch, { effects, onWarning }))
}

export async function writeReport(
  { flags, streams, changed }: Invocation,
  rows: AsyncIterable<TargetResult>,
): Promise<void> {
  const path = flags.report ?? ''
  const { draft, final } = resolvePaths(path)
  const removeDraft = (): void => rmSync(draft, { force: true })
  process.once('exit', removeDraft)
  try {
    await writeFile(draft, formatReport(rows, formatByExtension(path)), WRITE_OPTIONS)
    renameSync(draft, final)
  } catch (error) {
    const hint = changed ? 'The batch is not affected: "kubectl concur report NAME" prints the same report.' : undefined
    throw new HintedError(cannotWrite(path, error), hint)
  }
  writeLines(streams.stderr, [`The report is in ${path}.`])
}

function formatByExtension(path: string): ReportFormat {
  const format = extname(path).slice(1).toLowerCase()
  if (format === 'csv' || format === 'json') return format
  throw new InputError(`--report takes a file that ends in .csv or .json, not ${quoted(path)}`)
}

/** The draft lies beside the file that it will replace. A symbolic link stays, and its target is replaced. */
function resolvePaths(path: string): { draft: string; final: string } {
  const final = statSync(path, { throwIfNoEntry: false }) ? realpathSync(path) : path
  return { draft: join(dirname(final), `.concur-report-${randomUUID()}`), final }
}

function cannotWrite(path: string, error: unknown): string {
  // A file system's message ends with the call and the draft's path, which mean nothing to the user.
  const cause = (error as Error).message.replace(/^E[A-Z]+: ([^,]+),.*/s, '$1')
  return `cannot write the report ${quoted(path)}: ${cause}`
}
