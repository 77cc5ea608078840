import type { V1PodStatus } from '@kubernetes/client-node'
import type { Batch } from '../api/batch.ts'
import { CONTAINER_SECURITY, NODE } from '../api/pod.ts'
import type { Settings } from '../api/settings.ts'
import { INPUT_CHECK } from '../records/input.ts'
import type { PlanHeader } from '../records/plan.ts'
import type { Payload } from './job-manifest.ts'

const FOLDER = '/concur-input'

/**
 * A `run` pod takes its environment straight from the input Secret, which the coordinator may not read. So an init
 * container compares the Secret with the plan. It sees no UID, and so can check only an input that has a salt.
 */
export function withInputCheck(payload: Payload, { spec }: Batch, { input }: PlanHeader, { image }: Settings): Payload {
  if (!spec.inputSecret || !input?.salted) return payload
  // Optional, so that a deleted Secret fails the check rather than leaving the pod to wait.
  const volume = { name: 'input', secret: { secretName: spec.inputSecret, optional: true } }
  return {
    ...payload,
    initContainer: {
      name: INPUT_CHECK.name,
      image,
      imagePullPolicy: 'IfNotPresent',
      command: [NODE, '/app/worker.mjs', INPUT_CHECK.name, FOLDER, spec.inputSecret, input.digest],
      securityContext: { ...CONTAINER_SECURITY, readOnlyRootFilesystem: true },
      volumeMounts: [{ name: volume.name, mountPath: FOLDER, readOnly: true }],
    },
    pod: { ...payload.pod, volumes: [...(payload.pod?.volumes ?? []), volume] },
  }
}

/** The check's message, if it found the input missing or altered. */
export function failedInputCheck({ initContainerStatuses }: V1PodStatus): string | undefined {
  const ended = initContainerStatuses?.find(({ name }) => name === INPUT_CHECK.name)?.state?.terminated
  return ended?.exitCode === INPUT_CHECK.exitCode ? (ended.message ?? 'the input has been altered') : undefined
}
