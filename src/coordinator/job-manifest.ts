import type { V1Container, V1Job, V1PodSpec } from '@kubernetes/client-node'
import type { Batch } from '../api/batch.ts'
import { ANNOTATIONS, type Attempt, batchLabels, jobName, LABELS, ownedBy } from '../api/names.ts'
import { CONTAINER, CONTAINER_SECURITY, LINUX_NODES, NODE, POD_SECURITY } from '../api/pod.ts'
import { mergePodSettings } from '../api/pod-settings.ts'
import type { Settings } from '../api/settings.ts'

/** What differs between a worker's pod and one that runs the user's command. */
export interface PodParts {
  container: Omit<V1Container, 'name'>
  initContainers?: V1Container[]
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
export function escapeDollars(text: string): string {
  return text.replaceAll('$', () => '$$')
}

export function workerContainer({ image }: Settings, ...args: string[]): PodParts['container'] {
  const securityContext = { ...CONTAINER_SECURITY, readOnlyRootFilesystem: true }
  return { image, imagePullPolicy: 'IfNotPresent', command: [NODE, '/app/worker.mjs', ...args], securityContext }
}

export function workerPod({ spec }: Batch, attempt: Attempt, settings: Settings): PodParts {
  const isPlanning = attempt.task === 'plan'
  const volumeMounts = isPlanning ? [{ name: 'tmp', mountPath: '/tmp' }] : undefined
  return {
    container: { ...workerContainer(settings, escapeDollars(JSON.stringify(attempt))), volumeMounts },
    pod: {
      automountServiceAccountToken: true,
      serviceAccountName: (isPlanning && spec.planServiceAccountName) || spec.serviceAccountName,
      // A large plan goes to a temporary file until it is stored.
      volumes: isPlanning ? [{ name: 'tmp', emptyDir: {} }] : undefined,
    },
  }
}

export function jobManifest(batch: Batch, attempt: Attempt, settings: Settings, parts: PodParts): V1Job {
  const podSettings = mergePodSettings(settings.podSettings, batch.spec.podSettings)
  const { resources: givenResources, labels, annotations, runAsUser: _, ...placement } = podSettings
  const resources = (givenResources as V1Container['resources']) ?? RESOURCES
  const own = {
    ...batchLabels(batch.metadata),
    [LABELS.task]: attempt.task,
    [LABELS.round]: String(attempt.round),
    [LABELS.attempt]: String(attempt.attempt),
  }
  const subject: Record<string, string> = parts.subject ? { [ANNOTATIONS.subject]: parts.subject } : {}
  return {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { name: jobName(attempt), labels: own, annotations: subject, ownerReferences: ownedBy(batch.metadata) },
    spec: {
      suspend: true,
      // A queueing controller may resume the Job, or a webhook drop `suspend`. Until its release it still gets no pod.
      parallelism: 0,
      completions: 1,
      // The Job gets only one pod: a pod that Kubernetes started again by itself would be outside the cap.
      backoffLimit: 0,
      podReplacementPolicy: 'Failed',
      template: {
        metadata: {
          labels: { ...NO_SIDECAR.labels, ...labels, ...own },
          annotations: { ...NO_SIDECAR.annotations, ...annotations, ...parts.annotations, ...subject },
        },
        spec: {
          ...placement,
          nodeSelector: { ...LINUX_NODES, ...placement.nodeSelector },
          restartPolicy: 'Never',
          serviceAccountName: batch.spec.serviceAccountName,
          enableServiceLinks: false,
          securityContext: POD_SECURITY,
          ...parts.pod,
          initContainers: parts.initContainers?.map((container) => ({ resources, ...container })),
          containers: [{ name: CONTAINER, resources, securityContext: CONTAINER_SECURITY, ...parts.container }],
        },
      },
    },
  }
}
