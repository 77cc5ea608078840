import { MAX_CHUNK_SIZE, MAX_CONCURRENCY, MAX_PAGE_SIZE, MAX_PARALLEL } from '../api/limits.ts'
import type { PodSettings } from '../api/pod-settings.ts'
import type { SpecInput, Targets } from '../api/spec.ts'
import type { BatchRequest } from '../client/draft.ts'
import { readPodSettings } from '../client/pod-settings.ts'
import type { Pace } from '../client/steer.ts'
import { InputError } from '../text/input-error.ts'
import { checkDnsLabel, checkDnsSubdomain } from '../text/names.ts'
import { quoted } from '../text/safe.ts'
import type { Flags } from './invocation.ts'

/** The part of a wish that a command makes from its own words and flags. */
export interface Request extends Pick<BatchRequest, 'input' | 'manifests'> {
  action: SpecInput['action']
  /** As on the command line: "deploy,sts". */
  resources?: string
  group?: string
  /** The selection flags apply. */
  selects: boolean
}

export async function readBatchRequest(
  flags: Flags,
  { action, resources, group, selects, input, manifests }: Request,
): Promise<BatchRequest> {
  const ttlMs = flags.milliseconds('ttl')
  const serviceAccountName = flags.text('service-account')
  if (serviceAccountName) checkDnsSubdomain(serviceAccountName, '--service-account')
  const spec = {
    action,
    targets: !selects
      ? {}
      : { resources: resources === undefined ? undefined : typesOf(resources), group, ...selectionOf(flags) },
    ...paceOf(flags),
    concurrency: flags.integer('concurrency', 1, MAX_CONCURRENCY),
    split: flags.text('split') as SpecInput['split'],
    pageSize: flags.integer('page-size', 1, MAX_PAGE_SIZE),
    chunkSize: flags.integer('chunk-size', 1, MAX_CHUNK_SIZE),
    canary: flags.integer('canary', 0),
    minTargets: flags.integer('min-targets', 0),
    maxTargets: flags.integer('max-targets', 0),
    targetTimeout: flags.duration('target-timeout'),
    serviceAccountName,
    podSettings: await podSettingsOf(flags),
    ttlSecondsAfterFinished: ttlMs && Math.ceil(ttlMs / 1000),
  }
  return { spec, input, manifests, name: flags.text('name'), batchNamespace: flags.text('batch-namespace') }
}

function typesOf(resources: string): string[] {
  const types = resources.split(',').map((type) => type.trim())
  if (types.includes(''))
    throw new InputError(`${quoted(resources)} has an empty resource type`, 'Is a shell variable unset?')
  const named = types.find((type) => type.includes('/'))
  if (named)
    throw new InputError(
      `${quoted(named)} names one object`,
      'Give the type, and select by --field-selector metadata.name=NAME.',
    )
  return types
}

function selectionOf(flags: Flags): Targets {
  const namespacesOf = (flag: string): string[] | undefined => {
    const names = flags.list(flag)?.flatMap((value) => value.split(','))
    for (const name of names ?? []) checkDnsLabel(name, `--${flag}`)
    return names && [...new Set(names)].sort()
  }
  const targets = {
    namespaces: namespacesOf('namespace'),
    allNamespaces: flags.switch('all-namespaces') || undefined,
    namespaceSelector: flags.text('namespace-selector'),
    namespaceRegex: flags.text('namespace-regex'),
    excludeNamespaces: namespacesOf('exclude-namespace'),
    all: flags.switch('all') || undefined,
    selector: flags.text('selector'),
    fieldSelector: flags.text('field-selector'),
    where: flags.text('where'),
  }
  // kubectl lets -A win, which here would widen a change without a word.
  if (targets.namespaces && targets.allNamespaces)
    throw new InputError('-n and -A contradict each other', 'Give one of them.')
  return targets
}

export function paceOf(flags: Flags): Pace {
  const budget = flags.text('max-failures')
  if (budget !== undefined && !/^(\d{1,9}|(100|\d{1,2}(\.\d{1,4})?)%)$/.test(budget)) {
    throw new InputError(`--max-failures takes a whole number or a share such as 1%, not ${quoted(budget)}`)
  }
  return {
    maxParallel: flags.integer('max-parallel', 1, MAX_PARALLEL),
    qps: flags.decimal('qps'),
    maxFailures: budget === undefined || budget.endsWith('%') ? budget : Number(budget),
  }
}

export async function podSettingsOf(flags: Flags): Promise<PodSettings | undefined> {
  const file = flags.text('pod-settings')
  return file === undefined ? undefined : readPodSettings(file)
}
