// GitOps, progressive delivery and workflows.
import type { HealthRule } from '../rule.ts'
import { byWord, condition, forKinds, ONCE_STORED } from './expressions.ts'

const ARGO = 'argoproj.io/v1alpha1'
const PROMOTER = 'promoter.argoproj.io/v1alpha1'
const ROLLED_OUT = ['updatedReplicas', 'availableReplicas', 'replicas']
  .map((field) => `status.?${field}.orValue(0) == spec.?replicas.orValue(1)`)
  .join(' && ')

export const DELIVERY: HealthRule[] = [
  // A Rollout has had a phase since 1.0. Before that, its counts and conditions had to do.
  {
    apiVersion: ARGO,
    kind: 'Rollout',
    inProgress: `status.workloadObservedGeneration != metadata.annotations['rollout.argoproj.io/workload-generation'] && has(spec.workloadRef)`,
    failed: `status.phase == 'Degraded' || status.abort || ${condition('InvalidSpec')}`,
    current: `has(status.phase) ? status.phase == 'Healthy' : ${condition('Available')} && ${ROLLED_OUT} && !has(status.pauseConditions)`,
  },
  ...forKinds(
    ARGO,
    'AnalysisRun Experiment',
    byWord('status.phase', ['Successful'], ['Failed', 'Error', 'Inconclusive']),
  ),
  { apiVersion: ARGO, kind: 'Workflow', ...byWord('status.phase', ['Succeeded'], ['Failed', 'Error']) },
  // It has no status until its first run.
  {
    apiVersion: ARGO,
    kind: 'CronWorkflow',
    failed: `${condition('SpecError')} || ${condition('SubmissionError')}`,
    ...ONCE_STORED,
  },
  {
    apiVersion: ARGO,
    kind: 'Application',
    inProgress: `status.operationState.phase in ['Running', 'Terminating']`,
    failed: `status.health.status == 'Degraded'`,
    current: `status.health.status == 'Healthy' && status.sync.status == 'Synced'`,
  },
  ...forKinds(
    ARGO,
    'AppProject AnalysisTemplate ClusterAnalysisTemplate WorkflowTemplate ClusterWorkflowTemplate',
    ONCE_STORED,
  ),
  // Tekton's reasons for a run that has ended badly include PipelineRunTimeout and Cancelled.
  ...forKinds('tekton.dev/v1', 'PipelineRun TaskRun CustomRun', {
    failed: condition('Succeeded', 'False'),
    current: condition('Succeeded'),
  }),
  ...forKinds('notification.toolkit.fluxcd.io/v1beta3', 'Alert Provider', ONCE_STORED),
  // An OCI repository is only an address, which no controller reconciles.
  {
    apiVersion: 'source.toolkit.fluxcd.io/v1',
    kind: 'HelmRepository',
    failed: condition('Stalled'),
    current: `spec.type == 'oci' || ${condition('Ready')}`,
  },
  {
    apiVersion: 'flagger.app/v1beta1',
    kind: 'Canary',
    ...byWord('status.phase', ['Initialized', 'Succeeded'], ['Failed']),
  },
  // For the GitOps Promoter, Ready means only that the controller has done its pass.
  ...forKinds(PROMOTER, 'GitCommitStatus TimedCommitStatus WebRequestCommitStatus', {
    failed: `status.environments.exists(e, e.phase == 'failure')`,
    current: `${condition('Ready')} && status.?environments.orValue([]).all(e, e.phase == 'success')`,
  }),
  {
    apiVersion: PROMOTER,
    kind: 'ChangeTransferPolicy',
    current: `${condition('Ready')} && status.active.dry.sha != '' && status.active.dry.sha == status.proposed.dry.sha`,
  },
  {
    apiVersion: PROMOTER,
    kind: 'PromotionStrategy',
    current: `${condition('Ready')} && size(status.environments) > 0 && status.environments.all(e, e.active.dry.sha != '' && e.active.dry.sha == e.proposed.dry.sha && e.active.?commitStatuses.orValue([]).all(s, s.phase == 'success'))`,
  },
  {
    apiVersion: 'metrics.keptn.sh/v1',
    kind: 'Analysis',
    failed: `status.state == 'Completed' && !status.?pass.orValue(false) && !status.?warning.orValue(false)`,
    current: `status.state == 'Completed'`,
  },
  {
    apiVersion: 'metrics.keptn.sh/v1',
    kind: 'KeptnMetric',
    failed: `status.errMsg != ''`,
    current: `status.value != ''`,
  },
  {
    apiVersion: 'tower.ansible.com/v1alpha1',
    kind: 'AnsibleJob',
    ...byWord('status.ansibleJobResult.status', ['successful'], ['failed', 'error', 'canceled']),
  },
]
