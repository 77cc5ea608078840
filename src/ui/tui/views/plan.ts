import type { Batch } from '../../../api/batch.ts'
import {
  admitRequest,
  checkRequestOffline,
  detach,
  type PlannedBatch,
  planBatch,
  submitAndFollow,
} from '../../../client/pipeline.ts'
import type { BatchRequest } from '../../../client/request/defaults.ts'
import type { Session } from '../../../client/session.ts'
import { plural } from '../../../text/count.ts'
import { fieldRows, LABEL_WIDTH } from '../../fields.ts'
import { approvalQuestion, type PlanSummary, summarizePlan } from '../../plan-text.ts'
import { describePlanning } from '../../presenter.ts'
import { errorText } from '../error-text.ts'
import { faint, type Line, strong, toned, wrap, wrapped } from '../line.ts'
import type { Shell } from '../shell.ts'
import { type Binding, inside, type View } from '../view.ts'

interface PlanViewOptions {
  shell: Shell
  session: Session
  request: Promise<BatchRequest>
  /** The same request as a command, for display. */
  command: string
  withConnection(text: string): string
  onStarted(batch: Batch, command: string): void
}

/** Plans a request, shows the plan, and submits it if the user presses `y`. */
export function planView({ shell, session, request, command, withConnection, onStarted }: PlanViewOptions): View {
  const closed = new AbortController()
  let step: 'planning' | 'asking' | 'submitting' | 'failed' = 'planning'
  let hint: Line = ['Planning…']
  let planned: PlannedBatch | undefined
  let failure = ''
  let top = 0

  function enter(next: typeof step, line: Line): void {
    step = next
    hint = line
    shell.onChange()
  }

  function fail(error: unknown): void {
    failure = errorText(error)
    enter('failed', [])
  }

  async function plan(): Promise<void> {
    const admitted = await admitRequest(session, await checkRequestOffline(await request))
    if (closed.signal.aborted) return
    if (admitted.existing) return onStarted(admitted.existing, command)
    const progress = describePlanning((text) => enter('planning', [`Planning: ${text}…`]))
    planned = await planBatch(session, admitted, { ...progress, signal: closed.signal })
    enter('asking', [toned('warn', `${approvalQuestion(planned)} [y/N]`)])
  }

  function submit(): void {
    if (!planned) return
    enter('submitting', ['Submitting…'])
    shell.hold(submitAndFollow(session, planned, detach).then(({ batch }) => onStarted(batch, command), fail))
  }

  plan().catch(fail)
  const scroll = (key: string): void => {
    top = Math.max(0, top + (key === 'j' || key === 'down' ? 1 : -1))
  }
  const decision: Binding[] = [
    { keys: ['y', 'Y'], label: 'start', help: 'Start the batch', run: submit },
    { keys: ['n', 'N'], label: 'change it', help: 'Go back, and change nothing', run: () => shell.back() },
  ]
  return {
    title: () => 'plan',
    hint: () => hint,
    bindings: () => [
      ...(step === 'asking' ? decision : []),
      ...(step === 'submitting' ? [{ keys: ['esc'], help: 'Nothing, until the batch is submitted', run() {} }] : []),
      { keys: ['j', 'k', 'down', 'up'], shown: 'j/k', help: 'Scroll', run: scroll },
    ],
    close: () => closed.abort(),
    draw(size) {
      const { width, height } = inside(size)
      const lines = [
        ...(failure ? [...wrapped('bad', `✗ ${failure}`, width), []] : []),
        ...(planned ? drawPlan(summarizePlan(planned), width, withConnection) : []),
        [faint('The same, for a script:')],
        ...wrapped('accent', command, width),
      ]
      top = Math.min(top, Math.max(0, lines.length - height))
      const more = lines.length - top - height
      const footer = more > 0 ? [toned('warn', `↓ ${plural(more, 'more line')}: j`)] : undefined
      return [[{ ...size, title: [strong('Plan')], lines: lines.slice(top), footer }]]
    },
  }
}

/** Warnings come first, so that a small screen cannot hide them. */
function drawPlan({ fields, warnings }: PlanSummary, width: number, withConnection: (text: string) => string): Line[] {
  const rows = fieldRows(fields).flatMap(({ label, text }) =>
    wrap(text, width - LABEL_WIDTH).map((part, index) => [faint(index ? ' '.repeat(LABEL_WIDTH) : label), part]),
  )
  return [
    ...warnings.flatMap((warning) => wrapped('warn', `! Warning: ${withConnection(warning)}`, width)),
    ...rows,
    [],
  ]
}
