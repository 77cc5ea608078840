// Databases, queues, storage and their backups.
import type { HealthRule } from '../rule.ts'
import { allOf, byWord, condition, forKinds, isOneOf } from './expressions.ts'

const PERCONA = {
  failed: `status.state == 'error'`,
  current: `status.state == (spec.?pause.orValue(false) ? 'paused' : 'ready')`,
}

export const DATA_SERVICES: HealthRule[] = [
  // Elastic. Red and yellow are also states that a cluster passes through while it starts.
  {
    apiVersion: 'elasticsearch.k8s.elastic.co/v1',
    kind: 'Elasticsearch',
    inProgress: `status.phase != 'Invalid' && spec.nodeSets.map(n, n.count).sum() > status.availableNodes`,
    failed: `status.phase == 'Invalid'`,
    current: `status.phase == 'Ready' && status.health == 'green'`,
  },
  {
    apiVersion: 'acid.zalan.do/v1',
    kind: 'postgresql',
    ...byWord('status.PostgresClusterStatus', ['Running'], ['CreateFailed', 'UpdateFailed', 'SyncFailed', 'Invalid']),
  },
  {
    apiVersion: 'postgresql.cnpg.io/v1',
    kind: 'Cluster',
    failed: `status.phase.contains('unrecoverable')`,
    current: `status.phase == 'Cluster in healthy state' && status.readyInstances == spec.instances`,
  },
  {
    apiVersion: 'postgresql.cnpg.io/v1',
    kind: 'Backup',
    ...byWord('status.phase', ['completed'], ['failed', 'walArchivingFailing', 'invalid backup definition']),
  },
  {
    apiVersion: 'mongodbcommunity.mongodb.com/v1',
    kind: 'MongoDBCommunity',
    ...byWord('status.phase', ['Running'], ['Failed']),
  },
  {
    apiVersion: 'cassandra.rook.io/v1alpha1',
    kind: 'Cluster',
    current:
      'size(status.racks) > 0 && status.racks.all(name, status.racks[name].readyMembers == status.racks[name].members)',
  },
  {
    apiVersion: 'rabbitmq.com/v1beta1',
    kind: 'RabbitmqCluster',
    failed: `status.conditions.exists(c, c.type == 'ReconcileSuccess' && c.status == 'False' && c.reason != 'Initializing')`,
    current: ['AllReplicasReady', 'ClusterAvailable', 'ReconcileSuccess'].map((type) => condition(type)).join(' && '),
  },
  // Strimzi also sets NotReady while it creates a resource.
  ...forKinds('kafka.strimzi.io/v1beta2', 'Kafka KafkaBridge KafkaConnect KafkaConnector KafkaMirrorMaker2 KafkaUser', {
    failed: `status.conditions.exists(c, c.type == 'NotReady' && c.status == 'True' && c.?reason.orValue('') != 'Creating')`,
    current: condition('Ready'),
  }),
  // The topic operator reports an error as Ready=False. Its bidirectional predecessor set NotReady.
  {
    apiVersion: 'kafka.strimzi.io/v1beta2',
    kind: 'KafkaTopic',
    failed: `${condition('Ready', 'False')} || ${condition('NotReady')}`,
    current: condition('Ready'),
  },
  // A connector is RUNNING even when its tasks have failed.
  {
    apiVersion: 'platform.confluent.io/v1beta1',
    kind: 'Connector',
    current: `status.connectorState == 'RUNNING' && ${allOf('status.tasksReady')}`,
  },
  {
    apiVersion: 'minio.min.io/v2',
    kind: 'Tenant',
    current: `status.currentState == 'Initialized' && status.?healthStatus.orValue('green') == 'green'`,
  },
  {
    apiVersion: 'ceph.rook.io/v1',
    kind: 'CephCluster',
    failed: `status.phase == 'Failure' || status.ceph.health == 'HEALTH_ERR'`,
    current: `status.phase in ['Ready', 'Connected'] && status.ceph.health == 'HEALTH_OK'`,
  },
  // The snapshot controller tries again after an error, and then clears it.
  ...forKinds('snapshot.storage.k8s.io/v1', 'VolumeSnapshot VolumeSnapshotContent', { current: 'status.readyToUse' }),
  ...forKinds(
    'velero.io/v1',
    'Backup Restore',
    byWord('status.phase', ['Completed'], ['Failed', 'PartiallyFailed', 'FailedValidation']),
  ),
  { apiVersion: 'velero.io/v1', kind: 'Schedule', ...byWord('status.phase', ['Enabled'], ['FailedValidation']) },
  { apiVersion: 'cr.kanister.io/v1alpha1', kind: 'ActionSet', ...byWord('status.state', ['complete'], ['failed']) },
  // An application that is always restarted, as a stream's is, never completes.
  {
    apiVersion: 'sparkoperator.k8s.io/v1beta2',
    kind: 'SparkApplication',
    failed: `status.applicationState.state in ['FAILED', 'SUBMISSION_FAILED']`,
    current: `status.applicationState.state == (spec.?restartPolicy.?type.orValue('') == 'Always' ? 'RUNNING' : 'COMPLETED')`,
  },
  {
    apiVersion: 'flink.apache.org/v1beta1',
    kind: 'FlinkDeployment',
    failed: isOneOf('status.lifecycleState', 'FAILED', 'ROLLED_BACK'),
    current: `status.lifecycleState == (spec.?job.?state.orValue('') == 'suspended' ? 'SUSPENDED' : 'STABLE')`,
  },
  // Percona's conditions are a history, in which an old error stays true.
  ...forKinds('pxc.percona.com/v1', 'PerconaXtraDBCluster', PERCONA),
  ...forKinds('psmdb.percona.com/v1', 'PerconaServerMongoDB', PERCONA),
  ...forKinds('pgv2.percona.com/v2', 'PerconaPGCluster', PERCONA),
  // A volume is degraded while it rebuilds a replica. Nothing measures the robustness of a detached one.
  {
    apiVersion: 'longhorn.io/v1beta2',
    kind: 'Volume',
    failed: `status.robustness == 'faulted'`,
    current: `status.state == 'attached' ? status.robustness == 'healthy' : status.state == 'detached' && spec.?nodeID.orValue('') == ''`,
  },
]
