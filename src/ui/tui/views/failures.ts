import { type Failure, qualifiedName } from '../../../api/causes.ts'
import { readExplainedFailures } from '../../../client/batches/last-lines.ts'
import type { Session } from '../../../client/session.ts'
import { formatCount } from '../../../text/count.ts'
import type { CachedBatch } from '../batch-cache.ts'
import { errorText } from '../error-text.ts'
import { faint, strong, toned } from '../line.ts'
import { List } from '../list.ts'
import type { Shell } from '../shell.ts'
import { phaseBadge } from '../summary.ts'
import type { Column } from '../table.ts'
import type { Binding, View } from '../view.ts'
import { drawListWithDetail } from './list-detail.ts'

const MAX_FAILURES = 5000
const REREAD_MS = 2000

const COLUMNS: Column<Failure>[] = [
  { title: 'TARGET', cell: (failure) => [qualifiedName(failure)] },
  { title: 'REASON', cell: ({ reason }) => [toned('bad', reason)] },
  { title: 'MESSAGE', from: 60, cell: ({ message }) => [message.slice(0, 400)] },
]

export function failuresView(shell: Shell, session: Session, cached: CachedBatch, retry: () => Binding[]): View {
  let failures: Failure[] = []
  let empty = 'Reading the failures…'
  let readFor: string | undefined
  let reading = false
  const list = new List({
    items: () => failures,
    id: ({ resource, namespace, name }) => `${resource}/${namespace}/${name}`,
    text: (failure) => `${failure.resource} ${qualifiedName(failure)} ${failure.reason} ${failure.message}`,
  })

  async function refresh(): Promise<void> {
    const { batch } = cached
    const state = [batch.status.work?.round, batch.status.targets?.failed, batch.status.phase].join()
    if (reading || state === readFor) return
    reading = true
    try {
      const found: Failure[] = []
      for await (const failure of readExplainedFailures(session, batch)) if (found.push(failure) >= MAX_FAILURES) break
      failures = found
      readFor = state
      empty = 'No target has failed in this round.'
    } catch (error) {
      empty = `The failures cannot be read: ${errorText(error)}`
    }
    reading = false
    shell.onChange()
  }

  const timer = setInterval(refresh, REREAD_MS)
  void refresh()
  return {
    title: () => 'failures',
    badge: () => phaseBadge(cached.batch),
    bindings: () => list.bindings(retry()),
    field: () => list.field(),
    hint: () => list.hint(),
    close: () => clearInterval(timer),
    draw(size) {
      const failed = cached.batch.status.targets?.failed ?? 0
      const capped = failed > MAX_FAILURES ? `; the first ${formatCount(MAX_FAILURES)} are here` : ''
      const title = [strong('Failures'), ` ${formatCount(failed)}`, faint(capped)]
      const detail = (failure: Failure): { title: string; text: string } => ({
        title: `${qualifiedName(failure)} (${failure.resource})`,
        text: `${failure.reason}: ${failure.message}`,
      })
      return drawListWithDetail({ list, title, columns: COLUMNS, empty, detail }, size)
    },
  }
}
