import { findAction } from '../../../actions/registry.ts'
import type { Batch } from '../../../api/batch.ts'
import { qualifiedName } from '../../../api/causes.ts'
import { pageNumber } from '../../../api/names.ts'
import { followLogs } from '../../../client/batches/logs.ts'
import { followTargetLogs } from '../../../client/batches/target-logs.ts'
import type { Session } from '../../../client/session.ts'
import { outputText } from '../../../records/output.ts'
import { clip } from '../../../text/safe.ts'
import { errorText } from '../error-text.ts'
import { faint, strong, toned } from '../line.ts'
import { List } from '../list.ts'
import type { Shell } from '../shell.ts'
import type { Column } from '../table.ts'
import type { View } from '../view.ts'
import { drawListWithDetail } from './list-detail.ts'

interface Entry {
  title: string
  text: string
}

const MAX_LINES = 5000
const MAX_LINE_LENGTH = 2000
const LINES_FROM_EACH_JOB = 500

const COLUMNS: Column<Entry>[] = [
  { title: '', cell: ({ title }) => [toned('accent', title)] },
  { title: '', cell: ({ text }) => [text.slice(0, 400)] },
]

export function logsView(shell: Shell, session: Session, batch: Batch, task?: string): View {
  const entries: Entry[] = []
  const { keepsOutput } = findAction(batch.spec)
  let empty = `No output yet. ${keepsOutput ? 'It shows when a page ends.' : 'Only the latest Jobs are kept.'}`
  const list = new List({ items: () => entries, text: ({ title, text }) => `${title} ${text}`, tail: true })
  const closed = new AbortController()
  const onLine = (title: string, line: string): void => {
    if (!line) return
    entries.push({ title, text: clip(line.replaceAll('\t', '    '), MAX_LINE_LENGTH) })
    if (entries.length > MAX_LINES * 1.1) entries.splice(0, entries.length - MAX_LINES)
    shell.onChange()
  }
  const options = { task, tailLines: LINES_FROM_EACH_JOB, signal: closed.signal, onLine }
  async function followOutputs(): Promise<void> {
    const page = pageNumber(task ?? '')
    const filter = { pages: page === undefined ? undefined : new Set([page]), signal: closed.signal }
    for await (const { target, output } of followTargetLogs(session, batch, filter))
      for (const line of outputText(output).split('\n').slice(-LINES_FROM_EACH_JOB)) onLine(qualifiedName(target), line)
  }
  const following = keepsOutput ? followOutputs() : followLogs(session.kube, batch, options, new Promise(() => {}))
  following.catch((error: unknown) => {
    empty = `The logs cannot be read: ${errorText(error)}`
    if (!closed.signal.aborted) shell.showError(error)
  })
  const title = [strong('Logs'), ` of ${task ?? (keepsOutput ? 'every target' : 'every Job')}`]
  return {
    title: () => 'logs',
    bindings: () => list.bindings([]),
    field: () => list.field(),
    hint: () => list.hint() ?? [faint(list.chosen === entries.at(-1) ? 'Following.' : 'G follows again.')],
    close: () => closed.abort(),
    draw: (size) => drawListWithDetail({ list, title, columns: COLUMNS, empty, detail: (entry) => entry }, size),
  }
}
