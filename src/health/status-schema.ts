import type { TypeSchema } from '../kube/openapi.ts'

/** Whether the schema rules a status out. One that keeps unknown fields does not. */
export function lacksStatus(schema: TypeSchema | undefined): boolean {
  const root = schema?.([])
  return Boolean(root?.properties && !root.properties.status && !root['x-kubernetes-preserve-unknown-fields'])
}
