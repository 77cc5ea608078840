// Gateways, meshes and certificates.
import type { HealthRule } from '../rule.ts'
import { byWord, condition, forKinds, ONCE_STORED } from './expressions.ts'

const GATEWAY_API = 'gateway.networking.k8s.io/v1'
/** Gloo reports a state as a name or as its number, either once or for each namespace that runs it. */
const glooStates = `(has(status.statuses) ? status.statuses.map(name, status.statuses[name].state) : [status.state])`
const GLOO = {
  failed: `${glooStates}.exists(state, string(state) in ['Rejected', '2'])`,
  current: `size(${glooStates}) > 0 && ${glooStates}.all(state, string(state) in ['Accepted', '1'])`,
}

export const NETWORKING: HealthRule[] = [
  // Accepted alone says only that a controller will try. A listener's certificate may still be on its way.
  {
    apiVersion: GATEWAY_API,
    kind: 'Gateway',
    inProgress: `${condition('Accepted')} && (status.conditions.exists(c, c.type == 'ResolvedRefs' && c.status != 'True') || status.listeners.exists(l, l.conditions.exists(c, c.type in ['Accepted', 'Programmed', 'ResolvedRefs'] && c.status != 'True')))`,
    failed: `status.conditions.exists(c, c.type == 'Accepted' && c.status == 'False' && c.?reason.orValue('') != 'Pending')`,
    current: condition('Programmed'),
  },
  ...forKinds(
    'gateway.solo.io/v1',
    'Gateway MatchableHttpGateway RouteOption RouteTable VirtualHostOption VirtualService',
    GLOO,
  ),
  ...forKinds('gloo.solo.io/v1', 'Proxy Settings Upstream UpstreamGroup', GLOO),
  ...forKinds(GATEWAY_API, 'ReferenceGrant', ONCE_STORED),
  { apiVersion: 'traefik.io/v1alpha1', ...ONCE_STORED },
  // MetalLB's statuses are empty, or only count addresses.
  ...forKinds(
    'metallb.io/v1beta1',
    'IPAddressPool L2Advertisement BGPAdvertisement BGPPeer BFDProfile Community',
    ONCE_STORED,
  ),
  // cert-manager removes Issuing after a success, and sets it to false after a failure.
  {
    apiVersion: 'cert-manager.io/v1',
    kind: 'Certificate',
    inProgress: condition('Issuing'),
    failed: `status.conditions.exists(c, c.type == 'Issuing' && c.status == 'False' && c.reason in ['Failed', 'Denied', 'InvalidRequest'])`,
    current: condition('Ready'),
  },
  // Istio writes a status only if that is switched on.
  ...['networking', 'security', 'telemetry', 'extensions'].map((area) => ({
    apiVersion: `${area}.istio.io/v1`,
    ...ONCE_STORED,
  })),
  {
    apiVersion: 'networking.gke.io/v1',
    kind: 'ManagedCertificate',
    ...byWord('status.certificateStatus', ['Active'], ['ProvisioningFailedPermanently', 'RenewalFailed']),
  },
  ...forKinds('cilium.io/v2', 'CiliumNetworkPolicy CiliumClusterwideNetworkPolicy', {
    failed: condition('Valid', 'False'),
    ...ONCE_STORED,
  }),
  {
    apiVersion: 'route.openshift.io/v1',
    kind: 'Route',
    failed: `status.ingress.exists(i, i.conditions.exists(c, c.type == 'Admitted' && c.status == 'False'))`,
    current: `status.ingress.exists(i, i.conditions.exists(c, c.type == 'Admitted' && c.status == 'True'))`,
  },
]
