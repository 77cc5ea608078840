import {
  ATTACHING,
  CONNECTION,
  DETACH,
  FAIL_FAST,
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
  waitFlag,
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
const action = (flags: Record<string, Flag> = {}): FlagGroup[] => [
  own(flags),
  SELECTION,
  PACE,
  SAFETY,
  RUNNING,
  CONNECTION,
]
const plain = (flags: Record<string, Flag> = {}): FlagGroup[] => [own(flags), CONNECTION]
const located = (flags: Record<string, Flag> = {}): FlagGroup[] => plain({ ...flags, ...LOCATING })
const anywhere = (flags: Record<string, Flag> = {}): FlagGroup[] => located({ ...flags, 'in-process': IN_PROCESS })

const OVERWRITE: Flag = { describe: 'Replace a value that is already set' }
const EACH: Flag = { value: 'RESOURCES', once: true, describe: 'Do it once for each selected object of these types' }
const SETUP_TIMEOUT: Flag = { value: 'DURATION', describe: 'How long to wait (default 5m)' }
const REPORT_OUTPUT: Flag = { ...OUTPUT, choices: ['json', 'yaml'] }

export const ACTIONS: Command[] = [
  {
    name: 'migrate',
    usage: 'RESOURCES | --group GROUP',
    summary: "Store custom resources in their CRD's storage version, and trim storedVersions",
    example: 'migrate --group kueue.x-k8s.io --max-parallel 4',
    groups: action({
      group: { value: 'GROUP', once: true, describe: 'Every resource type of this API group' },
      to: { value: 'VERSION', describe: 'Refuse unless this is the storage version' },
      settle: {
        value: 'DURATION',
        describe: 'How old the change of storage version must be before listing (default 60s)',
      },
      'keep-managed-fields': { describe: 'Leave managedFields entries that name an old version' },
    }),
    load: () => import('./commands/migrate.ts'),
  },
  {
    name: 'rewrite',
    usage: 'RESOURCES',
    summary: 'Store each object again, unchanged; this re-encrypts Secrets',
    example: 'rewrite secrets -A',
    groups: action(),
    load: () => import('./commands/rewrite.ts'),
  },
  {
    name: 'label',
    usage: 'RESOURCES KEY=VALUE... KEY-...',
    summary: 'Set and remove labels',
    example: 'label deploy -A --all --namespace-selector env=prod team=payments',
    groups: action({ overwrite: OVERWRITE }),
    load: () => import('./commands/label.ts'),
  },
  {
    name: 'annotate',
    usage: 'RESOURCES KEY=VALUE... KEY-...',
    summary: 'Set and remove annotations',
    example: 'annotate ingress -A -l tier=edge owner=platform --overwrite',
    groups: action({ overwrite: OVERWRITE }),
    load: () => import('./commands/annotate.ts'),
  },
  {
    name: 'patch',
    usage: 'RESOURCES (-p PATCH | --patch-file FILE)',
    summary: 'Apply one patch to each object, exactly once',
    note: 'It does not wait for what a patch sets off: a new image starts every rollout at once, whatever --max-parallel is. Try a few first with --canary, or space the writes with --qps.',
    example: `patch cronjobs -A --all -p '{"spec":{"suspend":true}}'`,
    groups: action({
      patch: { short: 'p', value: 'PATCH', once: true, describe: 'The patch, in JSON or YAML' },
      'patch-file': { value: 'FILE', once: true, describe: 'A file that holds it; - for standard input' },
      type: {
        value: 'TYPE',
        choices: ['strategic', 'merge', 'json'],
        describe: 'The kind of patch (default strategic)',
      },
      subresource: { value: 'NAME', describe: 'Patch this subresource, such as status' },
    }),
    load: () => import('./commands/patch.ts'),
  },
  {
    name: 'delete',
    usage: 'RESOURCES',
    summary: 'Delete objects',
    note: "It deletes --max-parallel times --concurrency objects at once, and ignores disruption budgets. To replace a workload's pods at its own pace, use restart.",
    example: `delete jobs -A --where 'age > duration("720h")'`,
    groups: action({
      cascade: {
        value: 'HOW',
        choices: ['background', 'foreground', 'orphan'],
        describe: 'What becomes of dependents (default background)',
      },
      'grace-period': { value: 'SECONDS', describe: "Time to terminate in (the object's own by default)" },
      wait: waitFlag('each object is gone'),
    }),
    load: () => import('./commands/delete.ts'),
  },
  {
    name: 'restart',
    usage: 'RESOURCES',
    summary: 'Restart workloads, with a cap on the rollouts in progress',
    example: 'restart deploy,sts,ds -A --max-parallel 20',
    groups: action({ wait: waitFlag('each rollout ends'), 'fail-fast': FAIL_FAST }),
    load: () => import('./commands/restart.ts'),
  },
  {
    name: 'scale',
    usage: 'RESOURCES --replicas N',
    summary: 'Scale workloads, with a cap on those in progress',
    example: 'scale deploy -n staging --all --replicas 0 --name weekend',
    groups: action({
      replicas: { value: 'N', describe: 'The number of replicas' },
      wait: waitFlag('each workload has that many ready'),
      'fail-fast': FAIL_FAST,
    }),
    load: () => import('./commands/scale.ts'),
  },
  {
    name: 'create',
    usage: '-f FILES [--each RESOURCES] [--for CONDITION]',
    summary: 'Create objects, with a cap on those that their controller is working on',
    example: `create -f upgrades/ --max-parallel 10 --for 'jsonpath={.status.currentStatus}=completed'`,
    groups: action({
      filename: {
        short: 'f',
        value: 'PATH',
        repeatable: true,
        describe: 'A file or folder of manifests; - for standard input',
      },
      recursive: { short: 'R', describe: 'Read subfolders too' },
      each: EACH,
      for: {
        value: 'CONDITION',
        once: true,
        describe: 'Wait for this: what kubectl wait --for takes, or cel=EXPRESSION',
      },
      'fail-on': { value: 'CONDITION', once: true, describe: 'Fail the target when this holds' },
      'if-exists': {
        value: 'WHAT',
        choices: ['fail', 'skip', 'apply'],
        describe: "For an object that is not this batch's (default fail)",
      },
      cleanup: { describe: 'Delete each object once its success is recorded' },
    }),
    load: () => import('./commands/create.ts'),
  },
  {
    name: 'run',
    usage: '--image IMAGE [--each RESOURCES] -- ARGUMENTS...',
    summary: 'Run a container once for each target, or for each page',
    example: `run --image my/tool --each namespaces -- audit --namespace '{{name}}'`,
    groups: action({
      image: { value: 'IMAGE', describe: 'The container image' },
      each: EACH,
      command: { describe: "The arguments replace the image's entrypoint, as for kubectl run" },
      env: { value: 'KEY=VALUE', repeatable: true, describe: 'An environment variable; may be repeated' },
      retries: { value: 'N', describe: 'How often to run again after a failure (default 0)' },
    }),
    load: () => import('./commands/run.ts'),
  },
]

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
    name: 'undo',
    usage: 'NAME',
    summary: 'Put back what label, annotate, patch or scale changed, as a new batch',
    example: 'undo weekend --wait=false',
    groups: [
      own({
        wait: waitFlag('each workload is back to size, after scale'),
        'fail-fast': FAIL_FAST,
        namespace: LOCATING.namespace,
      }),
      PACE,
      SAFETY,
      RUNNING,
      CONNECTION,
    ],
    load: () => import('./commands/undo.ts'),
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

export const SECTIONS = { Actions: ACTIONS, Batches: BATCH_COMMANDS, 'Set-up': SETUP_COMMANDS }
export const COMMANDS: Command[] = Object.values(SECTIONS).flat()

export function flagsOf({ groups }: Pick<Command, 'groups'>): Record<string, Flag> {
  return Object.assign({}, ...groups.map(({ flags }) => flags))
}
