import { request } from './api.ts'
import { eventually } from './eventually.ts'
import { uniqueName } from './names.ts'
import { createForTest } from './objects.ts'

const ADMISSION = '/apis/admissionregistration.k8s.io/v1'
const PROBE = 'policy-probe'

/** Refuses new objects of a core type in one namespace unless every CEL expression holds. Resolves once it is in force. */
export async function requireIn(namespace: string, resource: string, expressions: string[]): Promise<void> {
  const metadata = { name: uniqueName('policy') }
  const rule = {
    apiGroups: [''],
    apiVersions: ['v1'],
    operations: ['CREATE'],
    resources: [resource, 'serviceaccounts'],
  }
  await createForTest(`${ADMISSION}/validatingadmissionpolicies`, {
    metadata,
    spec: {
      matchConstraints: {
        namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
        resourceRules: [rule],
      },
      validations: [
        { expression: `request.name != '${PROBE}'` },
        ...expressions.map((one) => ({ expression: `request.resource.resource != '${resource}' || (${one})` })),
      ],
    },
  })
  const spec = { policyName: metadata.name, validationActions: ['Deny'] }
  await createForTest(`${ADMISSION}/validatingadmissionpolicybindings`, { metadata, spec })
  const probe = `/api/v1/namespaces/${namespace}/serviceaccounts?dryRun=All`
  await eventually('the policy to be in force', async () =>
    (await request('POST', probe, { body: { metadata: { name: PROBE } } })).text.includes(metadata.name),
  )
}
