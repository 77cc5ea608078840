import type { Batch } from '../../api/batch.ts'
import { listableTypes, namespaceNames, type UnmigratedCrd } from '../../client/choices.ts'
import type { Session } from '../../client/session.ts'
import type { ApiResource } from '../../kube/discovery.ts'
import { resourceName } from '../../kube/paths.ts'
import { shellWord } from '../../text/shell.ts'
import type { Host } from '../presenter.ts'
import type { ClusterInfo } from './cluster-info.ts'
import { MIGRATE, RECIPES, type Recipe } from './recipes.ts'
import type { Shell } from './shell.ts'
import { formView } from './views/form.ts'
import { type Choice, pickerView } from './views/picker.ts'
import { planView } from './views/plan.ts'

export interface Creation {
  shell: Shell
  session: Session
  cluster: ClusterInfo
  placeWords: string[]
  launch(words: string[], host: Host): Promise<void>
  onStarted(batch: Batch, command: string): void
}

const versionsOf = ({ storedVersions, storageVersion }: UnmigratedCrd): string =>
  `stored as ${storedVersions.join(', ')} → ${storageVersion}`

/** Each step opens over the last, so Esc goes back to it as it was left. */
export function startNewBatch(creation: Creation): void {
  const { shell } = creation
  const choices = RECIPES.map((recipe) => ({ name: recipe.name, note: recipe.summary, value: recipe }))
  shell.open(
    pickerView(shell, {
      title: 'new',
      question: 'Which action?',
      choices,
      onPick: ([recipe]) => askType(creation, recipe),
    }),
  )
}

export function startMigration(creation: Creation): void {
  const { shell, cluster } = creation
  const choices = cluster
    .readCrds()
    .then((crds) => crds.map((crd) => ({ name: crd.name, note: versionsOf(crd), value: crd.name })))
  shell.open(
    pickerView(shell, {
      title: 'migrate',
      question: 'Which CRDs? These still have old stored versions',
      empty: 'No CRD has an old stored version.',
      several: true,
      choices,
      onPick: (names) => askPace(creation, MIGRATE, [names.join(',')]),
    }),
  )
}

function askType(creation: Creation, recipe: Recipe): void {
  const { shell, session, cluster } = creation
  const old = (type: ApiResource): UnmigratedCrd | undefined =>
    recipe === MIGRATE ? cluster.unmigrated.find(({ name }) => name === resourceName(type)) : undefined
  const choiceOf = (type: ApiResource): Choice<ApiResource> => {
    const crd = old(type)
    return {
      name: resourceName(type),
      aliases: [...type.shortNames, type.singular, type.plural],
      note: crd ? versionsOf(crd) : [type.kind, ...type.shortNames].join(', '),
      value: type,
    }
  }
  const choices = listableTypes(session.kube).then((types) =>
    types
      .filter(recipe.suits)
      .sort((a, b) => Number(!old(a)) - Number(!old(b)))
      .map(choiceOf),
  )
  shell.open(
    pickerView(shell, {
      title: recipe.name,
      question: 'Which resource types?',
      several: true,
      choices,
      onPick(types) {
        const names = types.map(resourceName).join(',')
        if (types.some(({ namespaced }) => namespaced)) askNamespaces(creation, recipe, names)
        else askPace(creation, recipe, [names])
      },
    }),
  )
}

function askNamespaces(creation: Creation, recipe: Recipe, types: string): void {
  const { shell, session } = creation
  const own = session.kube.namespace
  const all = { name: 'all namespaces', value: '' }
  const choices = namespaceNames(session.kube).then((names) => {
    const current = names.includes(own) ? [{ name: own, note: "the context's own", value: own }] : []
    const others = names.filter((name) => name !== own).map((name) => ({ name, value: name }))
    // What is first is what the command does when it is told nothing.
    return recipe === MIGRATE ? [all, ...current, ...others] : [...current, all, ...others]
  })
  shell.open(
    pickerView(shell, {
      title: 'namespaces',
      question: 'In which namespaces?',
      several: true,
      choices,
      onPick: (names) =>
        askPace(creation, recipe, [types, ...(names.includes('') ? ['-A'] : names.flatMap((name) => ['-n', name]))]),
    }),
  )
}

function askPace(creation: Creation, { name, questions }: Recipe, selection: string[]): void {
  const { shell, session, placeWords } = creation
  const fields = questions.map((question) => ({ ...question, text: '' }))
  const words = (): string[] => [
    name,
    ...selection,
    ...fields.flatMap((field) => field.words(field.text.trim())),
    ...placeWords,
  ]
  const commandOf = (all: string[]): string => ['kubectl', 'concur', ...all].map(shellWord).join(' ')

  function onSubmit(): void {
    const command = commandOf([...words(), '--yes'])
    shell.open(
      planView({
        shell,
        session,
        command,
        launch: (host) => creation.launch(words(), host),
        onStarted: (batch) => creation.onStarted(batch, command),
      }),
    )
  }

  shell.open(formView({ fields, command: () => commandOf(words()), onSubmit }))
}
