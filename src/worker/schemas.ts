import { ignoring } from '../api/requests.ts'
import type { Kube } from '../kube/client.ts'
import { isForbidden, isNotFound } from '../kube/errors.ts'
import { findTypeSchema, type OpenApiDocument, openApiPath, type TypeSchema } from '../kube/openapi.ts'
import type { Resource } from '../kube/paths.ts'

/** The OpenAPI documents that a worker has needed so far. Like discovery, they are open to every account. */
export class Schemas {
  readonly #kube: Kube
  readonly #documents = new Map<string, Promise<OpenApiDocument | undefined>>()

  constructor(kube: Kube) {
    this.#kube = kube
  }

  async find(resource: Resource): Promise<TypeSchema | undefined> {
    const path = openApiPath(resource)
    const request =
      this.#documents.get(path) ??
      this.#kube.request<OpenApiDocument>({ path, retries: 0 }).catch(ignoring(isNotFound, isForbidden))
    this.#documents.set(path, request)
    const document = await request.catch((error: unknown) => {
      this.#documents.delete(path)
      throw error
    })
    return document && findTypeSchema(document, resource)
  }
}
