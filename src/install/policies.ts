import { BATCHES } from '../api/batch.ts'
import { ANNOTATIONS, COORDINATOR, GRANT_PREFIX, MANAGED, MANAGED_BY, SYSTEM_NAMESPACE } from '../api/names.ts'
import type { OwnObject } from '../api/rbac.ts'
import { ROLES } from '../api/resources.ts'
import { LEDGER_NAME } from '../records/ledger.ts'

const API_VERSION = 'admissionregistration.k8s.io/v1'

const matching = (group: string, resources: string[], operations: string[]): object => ({
  apiGroups: [group],
  apiVersions: ['*'],
  resources,
  operations,
})

const isOurs = (object: string): string =>
  `(${object} == null || ${object}.metadata.?labels[?'${MANAGED_BY}'].orValue('') == '${MANAGED[MANAGED_BY]}')`

const IS_LEDGER = `request.resource.resource == 'configmaps' && request.namespace == '${SYSTEM_NAMESPACE}' && request.name == '${LEDGER_NAME}'`

const submitterOf = (object: string): string =>
  `${object}.metadata.?annotations[?'${ANNOTATIONS.submittedBy}'].orValue('')`

function enforced(name: string, spec: object): OwnObject[] {
  const metadata = { name, labels: MANAGED }
  return [
    { apiVersion: API_VERSION, kind: 'ValidatingAdmissionPolicy', metadata, spec: { failurePolicy: 'Fail', ...spec } },
    {
      apiVersion: API_VERSION,
      kind: 'ValidatingAdmissionPolicyBinding',
      metadata,
      spec: { policyName: name, validationActions: ['Deny'] },
    },
  ]
}

export function policyObjects(): OwnObject[] {
  return [
    ...enforced('concur-batch-authors', {
      matchConstraints: { resourceRules: [matching(BATCHES.group, [BATCHES.plural], ['CREATE', 'UPDATE'])] },
      validations: [
        {
          // The garbage collector edits finalizers, and may not create Jobs.
          expression: [
            'oldObject != null && object.spec == oldObject.spec',
            "authorizer.group('batch').resource('jobs').namespace(request.namespace).check('create').allowed()",
          ].join(' || '),
          message: 'a Batch runs Jobs, so only those who may create Jobs in this namespace may create or change one',
          reason: 'Forbidden',
        },
        {
          // The plugin grants a batch's rights again on the strength of this name. A restore from backup keeps it.
          expression: [
            `${submitterOf('object')} in ['', request.userInfo.username]`,
            `oldObject != null && ${submitterOf('object')} == ${submitterOf('oldObject')}`,
            "authorizer.group('').resource('users').check('impersonate').allowed()",
          ].join(' || '),
          message: `the annotation ${ANNOTATIONS.submittedBy} must name the user who sets it`,
          reason: 'Forbidden',
        },
      ],
    }),
    ...enforced('concur-coordinator-limits', {
      matchConstraints: {
        resourceRules: [
          matching(ROLES.group, ['roles', 'clusterroles'], ['DELETE']),
          matching('batch', ['jobs'], ['CREATE', 'UPDATE', 'DELETE']),
          matching('', ['configmaps'], ['CREATE', 'UPDATE']),
        ],
      },
      matchConditions: [
        {
          name: 'is-the-coordinator',
          expression: `request.userInfo.username == 'system:serviceaccount:${SYSTEM_NAMESPACE}:${COORDINATOR}'`,
        },
      ],
      validations: [
        {
          // The ledger must be rebuilt even if someone has replaced it, labels and all.
          expression: `${isOurs('object')} && (${isOurs('oldObject')} || ${IS_LEDGER})`,
          message: "the coordinator may write only concur's own objects",
          reason: 'Forbidden',
        },
        {
          expression: `request.resource.group != '${ROLES.group}' || oldObject.metadata.name.startsWith('${GRANT_PREFIX}')`,
          message: 'the coordinator may delete only roles that were made for a batch',
          reason: 'Forbidden',
        },
      ],
    }),
  ]
}
