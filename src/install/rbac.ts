import { BATCHES } from '../api/batch.ts'
import { COORDINATOR, MANAGED, SYSTEM_NAMESPACE } from '../api/names.ts'
import { binding, type OwnObject, role, rule, serviceAccountSubject } from '../api/rbac.ts'
import { CLUSTER_ROLES, CONFIG_MAPS, EVENTS, JOBS, LEASES, PODS, ROLES, SECRETS } from '../api/resources.ts'
import { SETTINGS_NAME } from '../api/settings.ts'

const READ = ['get', 'list', 'watch']

const aggregatedTo = (...roles: string[]): Record<string, string> => ({
  ...MANAGED,
  ...Object.fromEntries(roles.map((name) => [`rbac.authorization.k8s.io/aggregate-to-${name}`, 'true'])),
})

export function rbacObjects(): OwnObject[] {
  const coordinator = serviceAccountSubject(SYSTEM_NAMESPACE, COORDINATOR)
  const everywhere = { name: COORDINATOR, labels: MANAGED }
  const atHome = { ...everywhere, namespace: SYSTEM_NAMESPACE }
  const info = { name: 'concur-info', namespace: SYSTEM_NAMESPACE, labels: MANAGED }
  const roles = {
    everywhere: role(everywhere, [
      rule(BATCHES, [...READ, 'patch', 'delete']),
      rule(BATCHES, ['patch'], { subresource: 'status' }),
      rule(JOBS, [...READ, 'create', 'patch', 'delete']),
      rule(PODS, ['list', 'watch']),
      rule(CONFIG_MAPS, [...READ, 'create', 'update']),
      rule(EVENTS, ['list', 'create']),
      rule(ROLES, ['list', 'watch', 'delete']),
      rule(CLUSTER_ROLES, ['list', 'watch', 'delete']),
    ]),
    atHome: role(atHome, [rule(LEASES, ['get', 'create', 'update'])]),
    // So that any user's plugin can show the cap in force, and notice a coordinator that is absent or of another version.
    info: role(info, [
      rule(CONFIG_MAPS, ['get'], { names: [SETTINGS_NAME] }),
      rule(LEASES, ['get'], { names: [COORDINATOR] }),
    ]),
  }
  return [
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: atHome },
    roles.everywhere,
    binding(everywhere, roles.everywhere, coordinator),
    roles.atHome,
    binding(atHome, roles.atHome, coordinator),
    roles.info,
    binding(info, roles.info, { apiGroup: ROLES.group, kind: 'Group', name: 'system:authenticated' }),
    role({ name: 'concur-view', labels: aggregatedTo('view', 'edit', 'admin') }, [rule(BATCHES, READ)]),
    role({ name: 'concur-edit', labels: aggregatedTo('edit', 'admin') }, [
      rule(BATCHES, ['create', 'update', 'patch', 'delete', 'deletecollection']),
    ]),
    // For binding, in a batch's namespace, to a ServiceAccount that --service-account names.
    role({ name: 'concur-worker', labels: MANAGED }, [
      rule(BATCHES, READ),
      rule(CONFIG_MAPS, ['get', 'create', 'update']),
      rule(SECRETS, ['get', 'create']),
    ]),
  ]
}
