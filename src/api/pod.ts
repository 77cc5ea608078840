export const CONTAINER = 'main'
export const NODE = '/nodejs/bin/node'
export const PROBE_PORT = 8080

/** The user of concur's image, and by default of a command. */
export const NOBODY = 65532

/**
 * The pod's and the container's security contexts together meet the restricted Pod Security level. They name no UID:
 * concur's image has its own, and OpenShift allows only those of the namespace's range, which it fills in.
 */
export const POD_SECURITY = {
  runAsNonRoot: true,
  seccompProfile: { type: 'RuntimeDefault' },
}
export const CONTAINER_SECURITY = { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } }

/** The image and the security contexts are Linux's, and nothing else keeps a pod off a Windows node. */
export const LINUX_NODES = { 'kubernetes.io/os': 'linux' }

/** Whether a pod waits for a node, which an autoscaler or a queue may take minutes to give it. */
export function awaitsNode(problem: { reason: string } | undefined): boolean {
  return problem?.reason === 'Unschedulable' || problem?.reason === 'SchedulingGated'
}
