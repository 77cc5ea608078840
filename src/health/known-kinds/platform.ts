// Operators, policies, autoscalers, machines and cloud providers.
import type { HealthRule } from '../rule.ts'
import { byWord, condition, forKinds, isOneOf, ONCE_STORED } from './expressions.ts'

/** Each of Gatekeeper's pods reports for itself. */
const GATEKEEPER_FAILED =
  'status.byPod.exists(p, p.observedGeneration == metadata.generation && size(p.?errors.orValue([])) > 0)'
const GATEKEEPER_OBSERVED = 'size(status.byPod) > 0 && status.byPod.all(p, p.observedGeneration == metadata.generation)'
const HAS_PARTITION = `!(string(spec.?updateStrategy.?partition.orValue(0)) in ['0', '0%'])`
const DAEMON_PARTITION = 'string(spec.?updateStrategy.?rollingUpdate.?partition.orValue(0))'
/** A partition is a count or a percentage. Rounding up never waits for a pod that will not be updated. */
const DAEMONS_KEPT_OLD = `${DAEMON_PARTITION}.endsWith('%') ? (int(${DAEMON_PARTITION}.split('%')[0]) * status.desiredNumberScheduled + 99) / 100 : int(${DAEMON_PARTITION})`
const VM_IS_OFF = `spec.?runStrategy.orValue('') == 'Halted' || !spec.?running.orValue(true)`
const VM_IS_LEFT_OFF = `spec.?runStrategy.orValue('') == 'Manual' && status.printableStatus == 'Stopped' && !has(status.stateChangeRequests)`

export const PLATFORM: HealthRule[] = [
  // InstallPlanMissing is no failure: OLM deletes old plans of operators that work.
  {
    apiVersion: 'operators.coreos.com/v1alpha1',
    kind: 'Subscription',
    failed: ['ResolutionFailed', 'InstallPlanFailed', 'BundleUnpackFailed'].map((type) => condition(type)).join(' || '),
    current: `status.state == 'AtLatestKnown' && status.installedCSV == status.currentCSV`,
  },
  // A policy can be NonCompliant for as long as its controller takes to enforce it.
  ...forKinds('policy.open-cluster-management.io/v1', 'Policy CertificatePolicy ConfigurationPolicy', {
    inProgress: 'status.lastEvaluatedGeneration < metadata.generation',
    current: `spec.?disabled.orValue(false) || status.compliant == 'Compliant'`,
  }),
  { apiVersion: 'policy.open-cluster-management.io/v1beta1', kind: 'OperatorPolicy', current: condition('Compliant') },
  {
    apiVersion: 'upgrademgr.keikoproj.io/v1alpha1',
    kind: 'RollingUpgrade',
    ...byWord('status.currentStatus', ['completed'], ['error']),
  },
  // Its counts are in the status only while they are not 0.
  {
    apiVersion: 'machineconfiguration.openshift.io/v1',
    kind: 'MachineConfigPool',
    failed: condition('Degraded'),
    current: `${condition('Updated')} && status.?readyMachineCount.orValue(0) == status.?machineCount.orValue(0)`,
  },
  {
    apiVersion: 'autoscaling.k8s.io/v1',
    kind: 'VerticalPodAutoscaler',
    failed: condition('ConfigUnsupported'),
    current: condition('RecommendationProvided'),
  },
  ...forKinds('kueue.x-k8s.io/v1beta1', 'ClusterQueue LocalQueue AdmissionCheck', { current: condition('Active') }),
  // The workload of a service is admitted, and never finishes.
  {
    apiVersion: 'kueue.x-k8s.io/v1beta1',
    kind: 'Workload',
    failed: `status.conditions.exists(c, c.type == 'Finished' && c.status == 'True' && c.reason in ['Failed', 'OutOfSync', 'AdmissionChecksRejected'])`,
    current: `${condition('Finished')} || (${condition('Admitted')} && !${condition('Evicted')} && !${condition('PodsReady', 'False')})`,
  },
  // A partition keeps some of a CloneSet's pods at the old revision.
  {
    apiVersion: 'apps.kruise.io/v1alpha1',
    kind: 'CloneSet',
    current: `status.replicas == spec.replicas && status.availableReplicas == spec.replicas && status.updatedReadyReplicas >= (${HAS_PARTITION} ? status.?expectedUpdatedReplicas.orValue(0) : spec.replicas)`,
  },
  {
    apiVersion: 'apps.kruise.io/v1alpha1',
    kind: 'DaemonSet',
    current: `status.?numberAvailable.orValue(0) == status.desiredNumberScheduled && status.?updatedNumberScheduled.orValue(0) >= status.desiredNumberScheduled - (${DAEMONS_KEPT_OLD})`,
  },
  // A machine that is meant to be off has Ready=False.
  {
    apiVersion: 'kubevirt.io/v1',
    kind: 'VirtualMachine',
    failed: isOneOf('status.printableStatus', 'CrashLoopBackOff', 'DataVolumeError'),
    current: `${VM_IS_OFF} ? status.printableStatus == 'Stopped' : (${VM_IS_LEFT_OFF}) || (status.printableStatus == 'Running' && status.ready)`,
  },
  {
    apiVersion: 'templates.gatekeeper.sh/v1',
    kind: 'ConstraintTemplate',
    failed: GATEKEEPER_FAILED,
    current: `status.created && ${GATEKEEPER_OBSERVED}`,
  },
  ...['constraints', 'mutations'].map((area) => ({
    apiVersion: `${area}.gatekeeper.sh/v1`,
    failed: GATEKEEPER_FAILED,
    current: `${GATEKEEPER_OBSERVED} && status.byPod.all(p, p.enforced)`,
  })),
  ...forKinds('policies.kyverno.io/v1alpha1', 'ValidatingPolicy MutatingPolicy ImageValidatingPolicy', {
    current: 'status.conditionStatus.ready',
  }),
  // KEDA only lists their users in the status.
  ...forKinds('keda.sh/v1alpha1', 'TriggerAuthentication ClusterTriggerAuthentication', ONCE_STORED),
  // Crossplane counts a provider configuration's users in its status, and reports nothing else.
  ...['aws.upbound.io', 'azure.upbound.io', 'gcp.upbound.io', 'helm.crossplane.io', 'kubernetes.crossplane.io'].flatMap(
    (group) => forKinds(`${group}/v1beta1`, 'ProviderConfig', ONCE_STORED),
  ),
]
