import { ignoring } from '../api/requests.ts'
import type { Kube } from '../kube/client.ts'
import { isForbidden, isNotFound } from '../kube/errors.ts'
import { findTypeSchema, type OpenApiDocument, openApiPath } from '../kube/openapi.ts'
import type { TargetContext } from '../target/context.ts'

/** Reads each OpenAPI document once. Like discovery, they are open to every account. */
export function schemaFinder(kube: Kube): TargetContext['schema'] {
  const documents = new Map<string, Promise<OpenApiDocument | undefined>>()
  return async (resource) => {
    const path = openApiPath(resource)
    const request =
      documents.get(path) ??
      kube.request<OpenApiDocument>({ path, retries: 0 }).catch(ignoring(isNotFound, isForbidden))
    documents.set(path, request)
    request.catch(() => documents.delete(path))
    const document = await request
    return document && findTypeSchema(document, resource)
  }
}
