import type { V1EnvVar } from '@kubernetes/client-node'
import type { ContainerExecutor } from '../actions/definition.ts'
import { targetTimeout } from '../actions/policy.ts'
import type { Batch } from '../api/batch.ts'
import { qualifiedName } from '../api/causes.ts'
import { ANNOTATIONS } from '../api/names.ts'
import { resourceName } from '../kube/paths.ts'
import type { Target } from '../records/plan.ts'
import { fill, findPlaceholders } from '../text/template.ts'
import { literal, type Payload } from './job-manifest.ts'

const FOLDER = '/concur'
const FILE = 'targets.json'
const INPUT = /\{\{input\.([\w.-]+)\}\}/
const MAX_DEADLINE_SECONDS = 2 ** 31 - 1

/** The user's container, told of its targets through placeholders, the environment and a file. No shell is involved. */
export function runPayload({ metadata, spec }: Batch, run: ContainerExecutor, targets: Target[]): Payload {
  const filled = (text: string): string[] =>
    findPlaceholders(text).length ? targets.map(({ values }) => literal(fill(text, values ?? {}))) : [literal(text)]
  const selected = targets.filter(({ uid }) => uid)
  const described = selected.map(({ resource, namespace, name, uid }) => ({
    resource: resourceName(resource),
    namespace,
    name,
    uid,
  }))
  const timeoutMs = targetTimeout(spec)
  const [first] = selected
  return {
    container: {
      image: run.image,
      command: run.command?.flatMap(filled),
      args: run.args?.flatMap(filled),
      env: [
        ...targetEnv(metadata.name, described),
        ...Object.entries(run.env ?? {}).flatMap((entry) => userEnv(entry, filled, spec.inputSecret)),
      ],
      volumeMounts: [{ name: 'targets', mountPath: FOLDER, readOnly: true }],
    },
    pod: {
      activeDeadlineSeconds: timeoutMs && Math.min(MAX_DEADLINE_SECONDS, Math.ceil(timeoutMs / 1000)),
      volumes: [
        {
          name: 'targets',
          downwardAPI: {
            items: [{ path: FILE, fieldRef: { fieldPath: `metadata.annotations['${ANNOTATIONS.targets}']` } }],
          },
        },
      ],
    },
    annotations: { [ANNOTATIONS.targets]: JSON.stringify(described) },
    subject: first && qualifiedName(first) + (selected.length > 1 ? ` +${selected.length - 1}` : ''),
  }
}

function targetEnv(
  batch: string,
  targets: { resource: string; namespace: string; name: string; uid: string }[],
): V1EnvVar[] {
  const only = targets.length === 1 ? targets[0] : undefined
  const values = {
    CONCUR_BATCH: batch,
    CONCUR_TARGETS: targets.map(qualifiedName).join('\n'),
    CONCUR_TARGETS_FILE: `${FOLDER}/${FILE}`,
    ...(only && {
      CONCUR_RESOURCE: only.resource,
      CONCUR_NAMESPACE: only.namespace,
      CONCUR_NAME: only.name,
      CONCUR_UID: only.uid,
    }),
  }
  return Object.entries(values).map(([name, value]) => ({ name, value: literal(value) }))
}

/** Secret parts stay in the Secret: the kubelet joins them with the rest. */
function userEnv([name, template]: [string, string], filled: (text: string) => string[], secret = ''): V1EnvVar[] {
  const fromSecret = (variable: string, key: string): V1EnvVar => ({
    name: variable,
    valueFrom: { secretKeyRef: { name: secret, key } },
  })
  // Odd places hold the keys.
  const parts = template.split(INPUT)
  if (parts.length === 3 && !parts[0] && !parts[2]) return [fromSecret(name, parts[1] ?? '')]
  const holder = (index: number): string => `CONCUR_INPUT_${name}_${index}`
  const columns = parts.map((part, index) => (index % 2 ? [`$(${holder(index)})`] : filled(part)))
  const rows = Math.max(...columns.map((column) => column.length))
  const value = Array.from({ length: rows }, (_, row) =>
    columns.map((column) => column[row] ?? column[0]).join(''),
  ).join('\n')
  return [...parts.flatMap((key, index) => (index % 2 ? [fromSecret(holder(index), key)] : [])), { name, value }]
}
