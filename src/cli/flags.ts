export interface Flag {
  describe: string
  short?: string
  /** What it takes, for the help. A flag without one is a switch. */
  value?: string
  repeatable?: boolean
  choices?: readonly string[]
  /** Given twice it is an error, where other flags take the last: losing a filter would widen the selection. */
  once?: boolean
}

export type FlagGroup = { title: string; flags: Record<string, Flag> }

export const CONNECTION: FlagGroup = {
  title: 'Connection, as for kubectl',
  flags: {
    kubeconfig: { value: 'FILE', describe: 'The kubeconfig to use' },
    context: { value: 'NAME', describe: 'The kubeconfig context' },
    cluster: { value: 'NAME', describe: 'The kubeconfig cluster' },
    user: { value: 'NAME', describe: 'The kubeconfig user' },
    server: { short: 's', value: 'URL', describe: "The API server's address" },
    token: { value: 'TOKEN', describe: 'A bearer token' },
    as: { value: 'USER', describe: 'The user to impersonate' },
    'as-group': { value: 'GROUP', repeatable: true, describe: 'A group to impersonate' },
    'as-uid': { value: 'UID', describe: 'The UID to impersonate' },
    'request-timeout': { value: 'DURATION', describe: 'The longest that one request may take' },
    'certificate-authority': { value: 'FILE', describe: "The certificate of the server's authority" },
    'client-certificate': { value: 'FILE', describe: 'A client certificate' },
    'client-key': { value: 'FILE', describe: 'Its key' },
    'insecure-skip-tls-verify': { describe: "Do not check the server's certificate" },
    'tls-server-name': { value: 'NAME', describe: "The name to expect in the server's certificate" },
    v: { short: 'v', value: 'LEVEL', describe: 'From 6, log each request' },
  },
}

export const SELECTION: FlagGroup = {
  title: 'Selection',
  flags: {
    namespace: { short: 'n', value: 'NAME', repeatable: true, describe: 'A namespace to act in; may be repeated' },
    'all-namespaces': { short: 'A', describe: 'Every namespace' },
    all: { describe: 'Every object, with no filter' },
    selector: { short: 'l', value: 'SELECTOR', once: true, describe: 'Only objects whose labels match' },
    'field-selector': { value: 'SELECTOR', once: true, describe: 'Only objects whose fields match' },
    where: { value: 'CEL', once: true, describe: 'Only objects for which this holds, over object, now and age' },
    'namespace-selector': { value: 'SELECTOR', once: true, describe: 'Only namespaces whose labels match' },
    'namespace-regex': { value: 'REGEX', once: true, describe: 'Only namespaces whose whole name matches' },
    'exclude-namespace': { value: 'NAME', repeatable: true, describe: 'A namespace to leave out; may be repeated' },
  },
}

export const STEERABLE = {
  'max-parallel': {
    value: 'N',
    describe:
      'Jobs at once, each on --concurrency objects; for restart, scale and create --for, objects in progress (default 4)',
  },
  qps: { value: 'N', describe: 'Requests a second for the whole batch; 0 for no ceiling (default 200)' },
  'max-failures': {
    value: 'N|N%',
    describe: 'Halt when more targets than this fail (default 0; no limit for migrate, rewrite and undo)',
  },
} satisfies Record<string, Flag>

export const PACE: FlagGroup = {
  title: 'Pace',
  flags: {
    'max-parallel': STEERABLE['max-parallel'],
    concurrency: {
      value: 'N',
      describe:
        'Objects at once in each Job, so 32 in all by default; 1 where --max-parallel counts objects (default 8)',
    },
    qps: STEERABLE.qps,
    split: { value: 'HOW', choices: ['page', 'namespace'], describe: 'With namespace, no page spans namespaces' },
    'page-size': { value: 'N', describe: 'The most targets for one Job (chosen from the total by default)' },
    'chunk-size': { value: 'N', describe: 'The most objects for one list request (default 500)' },
  },
}

export const YES: Flag = { short: 'y', describe: 'Do not ask' }
export const OUTPUT: Flag = {
  short: 'o',
  value: 'FORMAT',
  choices: ['json', 'yaml', 'name'],
  describe: 'Print the result for a program',
}
export const IN_PROCESS: Flag = {
  describe: 'Run, or look for, the batch on this machine, with nothing installed in the cluster',
}
export const POD_SETTINGS: Flag = {
  value: 'FILE',
  describe: "Resources, placement, pull secrets, labels and annotations for the Jobs' pods",
}

export const SAFETY: FlagGroup = {
  title: 'Safety',
  flags: {
    'dry-run': {
      value: 'MODE',
      choices: ['none', 'client', 'server'],
      describe: 'client shows the plan; server also sends every write as a dry run',
    },
    'show-targets': { describe: 'List every target' },
    'max-failures': STEERABLE['max-failures'],
    canary: { value: 'N', describe: 'Do N targets first, then pause; a failure among them halts' },
    'min-targets': { value: 'N', describe: 'Refuse a plan with fewer targets' },
    'max-targets': { value: 'N', describe: 'Refuse a plan with more targets' },
    'target-timeout': {
      value: 'DURATION',
      describe: 'How long to wait for one target (default 10m; no limit for create and run)',
    },
  },
}

export const ATTACHING = {
  timeout: { value: 'DURATION', describe: 'Stop waiting after this long, with exit code 4' },
  output: OUTPUT,
  plain: { describe: 'Print plain lines, also on a terminal' },
} satisfies Record<string, Flag>

export const DETACH: Flag = { describe: 'Leave the batch running, and do not wait for it' }

export const RUNNING: FlagGroup = {
  title: 'Running',
  flags: {
    name: { value: 'NAME', describe: "The batch's name. The same name and request attaches to that batch" },
    detach: DETACH,
    'in-process': IN_PROCESS,
    'batch-namespace': { value: 'NAME', describe: 'Where the batch and its Jobs live (default concur)' },
    'service-account': { value: 'NAME', describe: "Run the Jobs as this account of the batch's namespace" },
    'pod-settings': POD_SETTINGS,
    ttl: { value: 'DURATION', describe: 'Delete the batch this long after it ends (default 30d)' },
    ...ATTACHING,
  },
}

export const LOCATING = {
  namespace: { short: 'n', value: 'NAME', describe: "The batch's namespace (default concur)" },
  'batch-namespace': { value: 'NAME', describe: 'The same as --namespace' },
} satisfies Record<string, Flag>
