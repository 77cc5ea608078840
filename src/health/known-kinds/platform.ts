// Operators, policies, autoscalers, machines and cloud providers.
import type { HealthRule } from '../rule.ts'
import { byWord, condition, forKinds, ONCE_STORED } from './expressions.ts'

export const PLATFORM: HealthRule[] = [
  {
    apiVersion: 'operators.coreos.com/v1alpha1',
    kind: 'Subscription',
    failed: ['ResolutionFailed', 'InstallPlanFailed', 'InstallPlanMissing', 'BundleUnpackFailed']
      .map((type) => condition(type))
      .join(' || '),
    current: `status.state == 'AtLatestKnown' && status.installedCSV == status.currentCSV`,
  },
  // A policy can be NonCompliant for as long as its controller takes to enforce it.
  ...forKinds('policy.open-cluster-management.io/v1', 'Policy CertificatePolicy ConfigurationPolicy', {
    inProgress: 'status.lastEvaluatedGeneration < metadata.generation',
    current: `status.compliant == 'Compliant'`,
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
  // Crossplane counts a provider configuration's users in its status, and reports nothing else.
  ...['aws', 'azure', 'gcp'].map((cloud) => ({
    apiVersion: `${cloud}.upbound.io/v1beta1`,
    kind: 'ProviderConfig',
    ...ONCE_STORED,
  })),
]
