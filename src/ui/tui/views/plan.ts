import type { Batch } from '../../../api/batch.ts'
import type { PlanPreview } from '../../../client/prepare.ts'
import type { Session } from '../../../client/session.ts'
import { plural } from '../../../text/count.ts'
import { fieldRows, LABEL_WIDTH } from '../../fields.ts'
import { summarizePlan } from '../../plan-text.ts'
import type { Host } from '../../presenter.ts'
import { errorText } from '../error-text.ts'
import { faint, type Line, strong, toned, wrap, wrapped } from '../line.ts'
import type { Shell } from '../shell.ts'
import { type Binding, inside, type View } from '../view.ts'

export interface Approval {
  shell: Shell
  session: Session
  command: string
  launch(host: Host): Promise<void>
  onStarted(batch: Batch): void
}

/** Hosts one action's command: shows its planning and its plan, and answers its question. */
export function planView({ shell, session, command, launch, onStarted }: Approval): View {
  const closed = new AbortController()
  let state: Line = ['Planning…']
  let preview: PlanPreview | undefined
  let failure: string | undefined
  let answer: ((yes: boolean) => void) | undefined
  let submitting = false
  let top = 0
  const report = (line: Line): void => {
    state = line
    shell.onChange()
  }

  const running = launch({
    session,
    async planning(work) {
      preview = await work({
        signal: closed.signal,
        onProgress: (targets) => report([`Planning: ${plural(targets, 'target')} so far…`]),
        onNote: (note) => report([`Planning: ${note}…`]),
      })
      return preview
    },
    confirm: (question) =>
      new Promise((resolve) => {
        if (closed.signal.aborted) return resolve(false)
        answer = resolve
        report([toned('warn', `${question} [y/N]`)])
      }),
    async attach({ batch }) {
      onStarted(batch)
      return { ending: 'detached', batch }
    },
  }).catch((error: unknown) => {
    failure = errorText(error)
    submitting = false
    report([])
  })

  function approve(): void {
    answer?.(true)
    answer = undefined
    submitting = true
    state = ['Submitting…']
    shell.hold(running)
  }

  const scroll = (key: string): void => {
    top = Math.max(0, top + (key === 'j' || key === 'down' ? 1 : -1))
  }
  const decision: Binding[] = [
    { keys: ['y', 'Y'], label: 'start', help: 'Start the batch', run: approve },
    { keys: ['n', 'N'], label: 'change it', help: 'Go back, and change nothing', run: () => shell.back() },
  ]
  return {
    title: () => 'plan',
    hint: () => state,
    bindings: () => [
      ...(answer ? decision : []),
      ...(submitting ? [{ keys: ['esc'], help: 'Nothing, until the batch is submitted', run() {} }] : []),
      { keys: ['j', 'k', 'down', 'up'], shown: 'j/k', help: 'Scroll', run: scroll },
    ],
    close() {
      closed.abort()
      answer?.(false)
    },
    draw(size) {
      const { width, height } = inside(size)
      const lines = [
        ...(failure ? [...wrapped('bad', `✗ ${failure}`, width), []] : []),
        ...(preview ? drawPlan(preview, width) : []),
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
function drawPlan(preview: PlanPreview, width: number): Line[] {
  const { fields, warnings } = summarizePlan(preview)
  const rows = fieldRows(fields).flatMap(({ label, text }) =>
    wrap(text, width - LABEL_WIDTH).map((part, index) => [faint(index ? ' '.repeat(LABEL_WIDTH) : label), part]),
  )
  return [...warnings.flatMap((warning) => wrapped('warn', `! Warning: ${warning}`, width)), ...rows, []]
}
