// A load balancer or an authenticating proxy may redirect requests, and kubectl follows.
import { ApiError } from './errors.ts'
import type { Endpoint, RawRequest, RawResponse, Transport } from './transport.ts'

const MAX_REDIRECTS = 10
const KEEP_THE_METHOD = [307, 308]
const REDIRECTS = [301, 302, 303, ...KEEP_THE_METHOD]

/** Resolves to the first response that is no redirect. Each request carries the user's credentials. */
export async function followRedirects(
  transport: Transport,
  endpoint: Endpoint,
  request: RawRequest,
  first: RawResponse,
): Promise<RawResponse> {
  let url = new URL(endpoint.server + request.path)
  for (let response = first, count = 0; ; count++) {
    const { status, headers } = response
    if (!REDIRECTS.includes(status) || !headers.location || !URL.canParse(headers.location, url.href)) return response
    await response.read()
    url = new URL(headers.location, url)
    const refusal =
      count === MAX_REDIRECTS ? `it is redirect number ${count + 1}` : findRefusal(endpoint, request, status, url)
    if (refusal) {
      const message = `the server redirects to ${url.origin}${url.pathname}, which is not followed: ${refusal}`
      throw new ApiError({ code: status, reason: 'Redirected', message })
    }
    response = await transport.roundTrip({ ...request, redirectedTo: url })
  }
}

function findRefusal({ server, ca }: Endpoint, { method }: RawRequest, status: number, to: URL): string | undefined {
  const { protocol, hostname } = new URL(server)
  // Go sends a GET in its place, whose success would pass for the write's.
  if (method !== 'GET' && !KEEP_THE_METHOD.includes(status)) return `a ${status} would turn the ${method} into a GET`
  if (to.protocol !== protocol) return `it does not use ${protocol}//`
  // Anyone can get a public certificate for a host of their own.
  if (to.hostname !== hostname && !ca)
    return "another host needs the kubeconfig's certificate-authority to vouch for it"
  return undefined
}
