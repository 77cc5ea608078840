// The steps from `n` or `m` to a plan. Each opens over the last, so Esc goes back to it as it was left.
import type { Batch } from '../../api/batch.ts'
import { listableTypes, namespaceNames, type UnmigratedCrd } from '../../client/request/choices.ts'
import { readBatchRequest } from '../../client/request/flags.ts'
import type { Session } from '../../client/session.ts'
import { resourceName } from '../../kube/paths.ts'
import { formatCommand } from '../commands.ts'
import {
  type Argument,
  formFields,
  groupArguments,
  type OfferedAction,
  offeredActions,
  spellArgument,
} from './action-form.ts'
import type { ClusterInfo } from './cluster-info.ts'
import type { Shell } from './shell.ts'
import { formView } from './views/form.ts'
import { openPicker } from './views/picker.ts'
import { planView } from './views/plan.ts'

export interface NewBatchContext {
  shell: Shell
  session: Session
  cluster: ClusterInfo
  /** Where a new batch is kept, if not in the default namespace. */
  batchNamespace?: string
  /** The flags that chose the cluster and the user, for the command that is shown. */
  connectionWords: string[]
  /** Adds those flags to the commands that a warning quotes. */
  withConnection(text: string): string
  onStarted(batch: Batch, command: string): void
}

const describeVersions = ({ storedVersions, storageVersion }: UnmigratedCrd): string =>
  `stored as ${storedVersions.join(', ')} → ${storageVersion}`

export function startNewBatch(context: NewBatchContext): void {
  openPicker(context.shell, {
    title: 'new',
    question: 'Which action?',
    choices: offeredActions().map((action) => ({ name: action.name, note: action.command.summary, value: action })),
    onPick: ([action]) => askTypes(context, action),
  })
}

export function startMigration(context: NewBatchContext): void {
  const action = offeredActions().find(({ form }) => form.migratesCrds)
  const toChoice = (crd: UnmigratedCrd) => ({ name: crd.name, note: describeVersions(crd), value: crd.name })
  if (!action) return
  openPicker(context.shell, {
    title: action.name,
    question: 'Which CRDs? These still have old stored versions',
    empty: 'No CRD has an old stored version.',
    several: true,
    choices: context.cluster.readCrds().then((crds) => crds.map(toChoice)),
    onPick: (names) => openForm(context, action, [names.join(',')]),
  })
}

function askTypes(context: NewBatchContext, action: OfferedAction): void {
  const { suits, migratesCrds } = action.form
  const choices = listableTypes(context.session.kube).then((types) =>
    types
      .filter(suits)
      .map((type) => {
        const name = resourceName(type)
        const crd = migratesCrds && context.cluster.unmigrated.find((one) => one.name === name)
        const note = crd ? describeVersions(crd) : [type.kind, ...type.shortNames].join(', ')
        return { name, aliases: [...type.shortNames, type.singular, type.plural], note, value: type, crd }
      })
      .sort((a, b) => Number(!a.crd) - Number(!b.crd)),
  )
  openPicker(context.shell, {
    title: action.name,
    question: 'Which resource types?',
    several: true,
    choices,
    onPick(types) {
      const next = types.some(({ namespaced }) => namespaced) ? askNamespaces : openForm
      next(context, action, [types.map(resourceName).join(',')])
    },
  })
}

function askNamespaces(context: NewBatchContext, action: OfferedAction, selection: Argument[]): void {
  const { kube } = context.session
  const toChoice = (name: string) => ({ name, value: { flag: 'namespace', value: name } })
  const all = { name: 'all namespaces', value: { flag: 'all-namespaces' } }
  const choices = namespaceNames(kube).then((names) => {
    const own = names.includes(kube.namespace) ? [{ ...toChoice(kube.namespace), note: "the context's own" }] : []
    const others = names.filter((name) => name !== kube.namespace).map(toChoice)
    // The first choice is the command's own default.
    return action.form.migratesCrds ? [all, ...own, ...others] : [...own, all, ...others]
  })
  openPicker<Argument>(context.shell, {
    title: 'namespaces',
    question: 'In which namespaces?',
    several: true,
    choices,
    onPick: (picked) =>
      openForm(context, action, [...selection, ...(picked.includes(all.value) ? [all.value] : picked)]),
  })
}

function openForm(context: NewBatchContext, action: OfferedAction, selection: Argument[]): void {
  const { shell, batchNamespace, connectionWords } = context
  const fields = formFields(action)
  const answers = (isRest: boolean): Argument[] =>
    fields.filter((field) => Boolean(field.isRest) === isRest).flatMap((field) => field.read(field.text.trim()))
  const rest = (): string[] => answers(true).flatMap(spellArgument)
  const typed = (): Argument[] => [
    ...selection,
    ...answers(false),
    ...(batchNamespace ? [{ flag: 'batch-namespace', value: batchNamespace }] : []),
  ]
  const command = (...lastFlags: string[]): string => {
    const words = [action.name, ...typed().flatMap(spellArgument), ...connectionWords, ...lastFlags]
    return formatCommand(rest().length ? [...words, '--', ...rest()] : words)
  }

  function onSubmit(): void {
    const findBatch = (): Promise<never> => Promise.reject(new Error('the form cannot name a batch'))
    const line = { command: action.name, ...groupArguments(typed()), rest: rest(), unattended: false, findBatch }
    shell.open(planView({ ...context, command: command('--yes'), request: readBatchRequest(line) }))
  }

  shell.open(formView({ fields, command, onSubmit }))
}
