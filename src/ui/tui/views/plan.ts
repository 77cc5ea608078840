import { userContainer } from '../../../actions/policy.ts'
import type { Batch } from '../../../api/batch.ts'
import { awaitResult } from '../../../client/batches/events.ts'
import {
  admitRequest,
  checkRequestOffline,
  detach,
  dryRunOnServer,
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
import { targetNames } from '../../request-text.ts'
import { dryRunLines } from '../../result-text.ts'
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
  let aside: { title: string; lines: string[] } | undefined
  let dryRun: Promise<string[]> | undefined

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

  /** Shows `lines` in place of the plan. Asking for the same again brings the plan back. */
  function toggle(title: string, load: (planned: PlannedBatch) => Promise<string[]>): void {
    top = 0
    const next = aside?.title === title || !planned ? undefined : { title, lines: ['…'] }
    aside = next
    if (!next || !planned) return
    load(planned)
      .catch((error: unknown) => [errorText(error)])
      .then((lines) => {
        next.lines = lines
        shell.onChange()
      })
  }

  function tryOnServer(planned: PlannedBatch): Promise<string[]> {
    dryRun ??= dryRunOnServer(session, planned, ({ session: { store }, batch, signal }) =>
      awaitResult(store, batch, { signal: AbortSignal.any([signal, closed.signal]), onEvent() {} }),
    ).then(({ batch, effects }) => dryRunLines(batch, effects))
    return dryRun
  }

  plan().catch(fail)
  const scroll = (key: string): void => {
    top = Math.max(0, top + (key === 'j' || key === 'down' ? 1 : -1))
  }
  const decision: Binding[] = [
    { keys: ['y', 'Y'], label: 'start', help: 'Start the batch', run: submit },
    { keys: ['n', 'N'], label: 'change it', help: 'Go back, and change nothing', run: () => shell.back() },
    {
      keys: ['l'],
      label: 'targets',
      help: 'List the targets, or go back to the plan',
      run: () => toggle('Targets', listTargets),
    },
  ]
  const trial: Binding = {
    keys: ['d'],
    label: 'dry run',
    help: "Show the server's dry run, or go back to the plan",
    run: () => toggle('Dry run', tryOnServer),
  }
  return {
    title: () => 'plan',
    hint: () => hint,
    bindings: () => [
      ...(step === 'asking' ? decision : []),
      ...(step === 'asking' && planned && !userContainer(planned.request.spec) ? [trial] : []),
      ...(step === 'submitting' ? [{ keys: ['esc'], help: 'Nothing, until the batch is submitted', run() {} }] : []),
      { keys: ['j', 'k', 'down', 'up'], shown: 'j/k', help: 'Scroll', run: scroll },
    ],
    close: () => closed.abort(),
    draw(size) {
      const { width, height } = inside(size)
      const lines =
        aside && step === 'asking'
          ? aside.lines.flatMap((text) => wrap(text, width).map((part): Line => [part]))
          : [
              ...(failure ? [...wrapped('bad', `✗ ${failure}`, width), []] : []),
              ...(planned ? drawPlan(summarizePlan(planned), width, withConnection) : []),
              [faint('The same, for a script:')],
              ...wrapped('accent', command, width),
            ]
      top = Math.min(top, Math.max(0, lines.length - height))
      const more = lines.length - top - height
      const footer = more > 0 ? [toned('warn', `↓ ${plural(more, 'more line')}: j`)] : undefined
      return [
        [{ ...size, title: [strong((step === 'asking' && aside?.title) || 'Plan')], lines: lines.slice(top), footer }],
      ]
    },
  }
}

async function listTargets({ plan }: PlannedBatch): Promise<string[]> {
  const [names = []] = targetNames(plan)
  const more = plan.summary.targets - names.length
  return more ? [...names, `and ${plural(more, 'other')}: --show-targets lists them all`] : names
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
