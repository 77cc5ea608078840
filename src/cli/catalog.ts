import { ACTIONS } from '../actions/registry.ts'
import {
  ATTACHING,
  CONNECTION,
  DETACH,
  type Flag,
  type FlagGroup,
  IN_PROCESS,
  LOCATING,
  OUTPUT,
  PACE,
  POD_SETTINGS,
  RUNNING,
  SAFETY,
  SELECTION,
  STEERABLE,
  YES,
} from './flags.ts'
import type { Invocation } from './invocation.ts'

export interface Command {
  name: string
  /** What follows the name. */
  usage: string
  summary: string
  /** What the help adds to the summary. */
  note?: string
  example?: string
  groups: FlagGroup[]
  /** Loaded only when run, so that the help is quick. Resolves to the exit code. */
  load(): Promise<{ run(invocation: Invocation): Promise<number> }>
}

const own = (flags: Record<string, Flag>): FlagGroup => ({ title: 'Flags', flags: { ...flags, yes: YES } })
const plain = (flags: Record<string, Flag> = {}): FlagGroup[] => [own(flags), CONNECTION]
const located = (flags: Record<string, Flag> = {}): FlagGroup[] => plain({ ...flags, ...LOCATING })
const anywhere = (flags: Record<string, Flag> = {}): FlagGroup[] => located({ ...flags, 'in-process': IN_PROCESS })

const SETUP_TIMEOUT: Flag = { value: 'DURATION', describe: 'How long to wait (default 5m)' }
const REPORT_OUTPUT: Flag = { ...OUTPUT, choices: ['json', 'yaml'] }

export const ACTION_COMMANDS: Command[] = Object.entries(ACTIONS).map(([name, { selection, command }]) => ({
  ...command,
  name,
  groups:
    selection === 'batch'
      ? [own({ ...command.flags, namespace: LOCATING.namespace }), PACE, SAFETY, RUNNING, CONNECTION]
      : [own(command.flags), SELECTION, PACE, SAFETY, RUNNING, CONNECTION],
  load: () => import('./commands/action.ts'),
}))

const BATCH_COMMANDS: Command[] = [
  {
    name: 'list',
    usage: '',
    summary: 'List batches',
    groups: anywhere({ 'all-namespaces': { short: 'A', describe: 'Those of every namespace' }, output: OUTPUT }),
    load: () => import('./commands/list.ts'),
  },
  {
    name: 'status',
    usage: 'NAME',
    summary: 'Show how far a batch is',
    groups: anywhere({ output: OUTPUT }),
    load: () => import('./commands/status.ts'),
  },
  {
    name: 'watch',
    usage: 'NAME',
    summary: 'Follow a batch live, and exit with its result',
    groups: located(ATTACHING),
    load: () => import('./commands/watch.ts'),
  },
  {
    name: 'wait',
    usage: 'NAME',
    summary: 'Wait for a batch, and exit with its result',
    groups: located(ATTACHING),
    load: () => import('./commands/wait.ts'),
  },
  {
    name: 'failures',
    usage: 'NAME',
    summary: 'List every target that failed, and why',
    groups: anywhere({ output: OUTPUT }),
    load: () => import('./commands/failures.ts'),
  },
  {
    name: 'logs',
    usage: 'NAME',
    summary: "Show the output of a batch's Jobs, labelled by target",
    groups: located({ follow: { short: 'f', describe: 'Go on until the batch ends' } }),
    load: () => import('./commands/logs.ts'),
  },
  {
    name: 'pause',
    usage: 'NAME',
    summary: 'Start no new work',
    groups: located({ output: OUTPUT }),
    load: () => import('./commands/pause.ts'),
  },
  {
    name: 'resume',
    usage: 'NAME',
    summary: 'Go on with a paused batch',
    groups: anywhere({ detach: DETACH, ...ATTACHING }),
    load: () => import('./commands/resume.ts'),
  },
  {
    name: 'cancel',
    usage: 'NAME',
    summary: 'Stop a batch for good',
    groups: anywhere({ output: OUTPUT }),
    load: () => import('./commands/cancel.ts'),
  },
  {
    name: 'retry',
    usage: 'NAME',
    summary: 'Try again what failed or is pending',
    groups: anywhere({ detach: DETACH, ...ATTACHING }),
    load: () => import('./commands/retry.ts'),
  },
  {
    name: 'set',
    usage: 'NAME',
    summary: "Change a batch's cap, rate or failure budget",
    example: 'set @latest --max-parallel 10',
    groups: anywhere({ ...STEERABLE, output: OUTPUT }),
    load: () => import('./commands/set.ts'),
  },
  {
    name: 'remove',
    usage: 'NAME...',
    summary: 'Delete batches, with their Jobs, records and rights',
    groups: anywhere(),
    load: () => import('./commands/remove.ts'),
  },
]

const SETUP_COMMANDS: Command[] = [
  {
    name: 'install',
    usage: '',
    summary: 'Install or upgrade the CRD and the coordinator; safe to repeat',
    groups: plain({
      image: { value: 'IMAGE', describe: 'The image of the coordinator and the workers' },
      'max-running-jobs': { value: 'N', describe: 'The cap on Jobs of all batches together (default 50)' },
      'pod-settings': { ...POD_SETTINGS, describe: "Defaults for every batch's pods" },
      export: { describe: 'Print the objects, and install nothing' },
      timeout: SETUP_TIMEOUT,
    }),
    load: () => import('./commands/install.ts'),
  },
  {
    name: 'uninstall',
    usage: '',
    summary: 'Remove concur and its finished batches from the cluster',
    groups: plain({ timeout: SETUP_TIMEOUT }),
    load: () => import('./commands/uninstall.ts'),
  },
  {
    name: 'check',
    usage: '',
    summary: 'Check the connection, versions, rights and coordinator, and start a trial Job',
    groups: plain({
      ...LOCATING,
      'pod-settings': POD_SETTINGS,
      timeout: { value: 'DURATION', describe: 'How long to wait for the trial Job (default 2m)' },
      output: REPORT_OUTPUT,
    }),
    load: () => import('./commands/check.ts'),
  },
  {
    name: 'version',
    usage: '',
    summary: 'Show the versions of the plugin, the coordinator and Kubernetes',
    groups: plain({ client: { describe: "Only the plugin's, with no cluster" }, output: REPORT_OUTPUT }),
    load: () => import('./commands/version.ts'),
  },
  {
    name: 'completion',
    usage: '[-- WORDS...]',
    summary: 'Print kubectl_complete-concur, the script through which kubectl completes this plugin',
    example: 'completion > ~/.local/bin/kubectl_complete-concur && chmod +x ~/.local/bin/kubectl_complete-concur',
    groups: plain(),
    async load() {
      const { run } = await import('./commands/completion.ts')
      const known = COMMANDS.map((command) => ({ ...command, specs: flagsOf(command) }))
      return { run: (invocation) => run(invocation, known) }
    },
  },
]

export const SECTIONS = { Actions: ACTION_COMMANDS, Batches: BATCH_COMMANDS, 'Set-up': SETUP_COMMANDS }
export const COMMANDS: Command[] = Object.values(SECTIONS).flat()

export function flagsOf({ groups }: Pick<Command, 'groups'>): Record<string, Flag> {
  return Object.assign({}, ...groups.map(({ flags }) => flags))
}
