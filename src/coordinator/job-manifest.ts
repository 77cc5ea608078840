import type { V1Container, V1Job, V1PodSpec } from '@kubernetes/client-node'
import type { Batch } from '../api/batch.ts'
import { ANNOTATIONS, type Attempt, batchLabels, jobName, LABELS, ownedBy } from '../api/names.ts'
import { CONTAINER, CONTAINER_SECURITY, NODE, POD_SECURITY } from '../api/pod.ts'
import { mergePodSettings } from '../api/pod-settings.ts'
import type { Settings } from '../api/settings.ts'

/** What differs between a worker's pod and one that runs the user's command. */
export interface Payload {
  container: Omit<V1Container, 'name'>
  initContainer?: V1Container
  pod?: Partial<V1PodSpec>
  annotations?: Record<string, string>
  subject?: string
}

const RESOURCES = { requests: { cpu: '100m', memory: '64Mi' }, limits: { cpu: '1', memory: '256Mi' } }
/** An injected sidecar would keep the pod alive after the work has ended. */
const NO_SIDECAR = {
  labels: { 'sidecar.istio.io/inject': 'false' },
  annotations: { 'linkerd.io/inject': 'disabled', 'consul.hashicorp.com/connect-inject': 'false' },
}

/** Kubernetes expands $(NAME) in commands, arguments and environment values, and reads $$ as $. */
export function literal(text: string): string {
  return text.replaceAll('$', () => '$$')
}

export function workerPayload({ spec }: Batch, attempt: Attempt, { image }: Settings): Payload {
  const plans = attempt.task === 'plan'
  return {
    container: {
      image,
      imagePullPolicy: 'IfNotPresent',
      command: [NODE, '/app/worker.mjs', literal(JSON.stringify(attempt))],
      securityContext: { ...CONTAINER_SECURITY, readOnlyRootFilesystem: true },
      volumeMounts: plans ? [{ name: 'tmp', mountPath: '/tmp' }] : undefined,
    },
    pod: {
      automountServiceAccountToken: true,
      serviceAccountName: (plans && spec.planServiceAccountName) || spec.serviceAccountName,
      // A large plan goes to a temporary file until it is stored.
      volumes: plans ? [{ name: 'tmp', emptyDir: {} }] : undefined,
    },
  }
}

export function jobManifest(batch: Batch, attempt: Attempt, settings: Settings, payload: Payload): V1Job {
  const { resources, labels, annotations, ...placement } = mergePodSettings(
    settings.podSettings,
    batch.spec.podSettings,
  )
  const size = (resources as V1Container['resources']) ?? RESOURCES
  const own = {
    ...batchLabels(batch.metadata),
    [LABELS.task]: attempt.task,
    [LABELS.round]: String(attempt.round),
    [LABELS.attempt]: String(attempt.attempt),
  }
  const subject: Record<string, string> = payload.subject ? { [ANNOTATIONS.subject]: payload.subject } : {}
  return {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { name: jobName(attempt), labels: own, annotations: subject, ownerReferences: ownedBy(batch.metadata) },
    spec: {
      suspend: true,
      // A queueing controller may resume the Job, or a webhook drop `suspend`. Until its release it still gets no pod.
      parallelism: 0,
      completions: 1,
      // One pod, ever: a pod that Kubernetes started again by itself would be outside the cap.
      backoffLimit: 0,
      podReplacementPolicy: 'Failed',
      template: {
        metadata: {
          labels: { ...NO_SIDECAR.labels, ...labels, ...own },
          annotations: { ...NO_SIDECAR.annotations, ...annotations, ...payload.annotations, ...subject },
        },
        spec: {
          ...placement,
          restartPolicy: 'Never',
          serviceAccountName: batch.spec.serviceAccountName,
          enableServiceLinks: false,
          securityContext: POD_SECURITY,
          ...payload.pod,
          initContainers: payload.initContainer && [{ resources: size, ...payload.initContainer }],
          containers: [
            {
              name: CONTAINER,
              resources: size,
              securityContext: CONTAINER_SECURITY,
              ...payload.container,
            },
          ],
        },
      },
    },
  }
}
