export const CONTAINER = 'main'
export const NODE = '/nodejs/bin/node'
export const PROBE_PORT = 8080

const NOBODY = 65532

/** The pod's and the container's security contexts together meet the restricted Pod Security level. */
export const POD_SECURITY = {
  runAsNonRoot: true,
  runAsUser: NOBODY,
  runAsGroup: NOBODY,
  seccompProfile: { type: 'RuntimeDefault' },
}
export const CONTAINER_SECURITY = { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } }
