// Metrics, logs and traces.
import type { HealthRule } from '../rule.ts'
import { allOf, byWord, condition, forKinds, ONCE_STORED } from './expressions.ts'

const PROMETHEUS_OPERATOR = 'monitoring.coreos.com/v1'

export const OBSERVABILITY: HealthRule[] = [
  ...forKinds(PROMETHEUS_OPERATOR, 'Prometheus PrometheusAgent Alertmanager ThanosRuler', {
    failed: condition('Reconciled', 'False'),
    current: `${condition('Available')} && ${condition('Reconciled')} && status.updatedReplicas == status.replicas`,
  }),
  // These get a status only behind a feature gate.
  ...forKinds(
    PROMETHEUS_OPERATOR,
    'ServiceMonitor PodMonitor Probe PrometheusRule ScrapeConfig AlertmanagerConfig',
    ONCE_STORED,
  ),
  { apiVersion: 'jaegertracing.io/v1', kind: 'Jaeger', ...byWord('status.phase', ['Running'], ['Failed']) },
  {
    apiVersion: 'grafana.integreatly.org/v1beta1',
    kind: 'Grafana',
    failed: `status.stageStatus == 'failed'`,
    current: `status.stage == 'complete' && status.stageStatus == 'success'`,
  },
  // A sidecar has no workload of its own. The others report "READY/ALL", which is "0/0" before their first pod.
  {
    apiVersion: 'opentelemetry.io/v1beta1',
    kind: 'OpenTelemetryCollector',
    current: `spec.mode == 'sidecar' || (status.scale.statusReplicas == '0/0' ? spec.replicas == 0 : ${allOf('status.scale.statusReplicas')})`,
  },
  {
    apiVersion: 'kiali.io/v1alpha1',
    kind: 'Kiali',
    failed: condition('Failure'),
    current: condition('Successful'),
  },
  {
    apiVersion: 'datadoghq.com/v1alpha1',
    kind: 'DatadogMetric',
    failed: condition('Error'),
    current: condition('Valid'),
  },
]
