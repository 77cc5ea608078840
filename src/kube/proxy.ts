import { BlockList, isIP } from 'node:net'
import { createSecureContext } from 'node:tls'
import { ConfigError } from './errors.ts'
import type { Endpoint } from './transport.ts'
import { trustOptions } from './trust.ts'

/** Chooses the proxy by Go's rules, as kubectl does. The npm packages differ on loopback, subdomains and CIDRs. */
export function proxyFor(server: URL, proxyUrl: string | null | undefined, env: NodeJS.ProcessEnv): URL | undefined {
  if (proxyUrl) return parseProxy('proxy-url', proxyUrl)
  const variable = server.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY'
  const proxy = env[variable] || env[variable.toLowerCase()]
  if (!proxy || isLoopback(server)) return undefined
  const exceptions = (env.NO_PROXY || env.no_proxy || '').toLowerCase().split(',')
  if (exceptions.some((exception) => covers(exception.trim(), server))) return undefined
  return parseProxy(variable, proxy.includes('://') ? proxy : `http://${proxy}`)
}

export async function proxyAgentFor(proxy: URL): Promise<Endpoint['proxyAgent']> {
  const { HttpsProxyAgent, SocksProxyAgent } = await import('./proxy-agents.ts')
  if (proxy.protocol.startsWith('socks')) {
    // Go lets the proxy resolve names, which this library calls socks5h.
    const url = proxy.href.replace(/^socks5:/, 'socks5h:')
    return ({ signal: _, ...options }) => new SocksProxyAgent(url, options)
  }
  const trust = proxy.protocol === 'https:' && { secureContext: createSecureContext(trustOptions(undefined)) }
  // HttpsProxyAgent's constructor drops the options, which hold the timeout of idle connections.
  return (options) =>
    Object.assign(new HttpsProxyAgent(proxy, { ...options, ...trust }), { options: { timeout: options.timeout } })
}

export function isLoopback({ hostname }: URL): boolean {
  return hostname === 'localhost' || hostname === '[::1]' || (isIP(hostname) === 4 && hostname.startsWith('127.'))
}

function parseProxy(setting: string, text: string): URL {
  // The value is not shown: it may hold a password.
  if (!/^(https?|socks5h?):\/\//i.test(text) || !URL.canParse(text)) {
    throw new ConfigError(`${setting} must be a URL that starts with http://, https:// or socks5://`)
  }
  return new URL(text)
}

function covers(exception: string, server: URL): boolean {
  if (exception === '*') return true
  const host = server.hostname.replace(/^\[|\]$/g, '')
  if (exception.includes('/')) return inSubnet(host, exception)
  const withPort = isIP(exception) ? null : /^\[?(.*?)\]?:(\d+)$/.exec(exception)
  if (withPort && withPort[2] !== (server.port || (server.protocol === 'https:' ? '443' : '80'))) return false
  const name = (withPort?.[1] ?? exception).replace(/^\*\./, '.')
  if (!name) return false
  if (isIP(host)) return inSubnet(host, `${name}/${isIP(name) === 6 ? 128 : 32}`)
  return name.startsWith('.') ? host.endsWith(name) : host === name || host.endsWith(`.${name}`)
}

function inSubnet(host: string, cidr: string): boolean {
  const [network = '', bits = ''] = cidr.split('/')
  const version = isIP(host)
  if (!version || version !== isIP(network) || !/^\d+$/.test(bits)) return false
  if (Number(bits) > (version === 6 ? 128 : 32)) return false
  const family = version === 6 ? 'ipv6' : 'ipv4'
  const subnet = new BlockList()
  subnet.addSubnet(network, Number(bits), family)
  return subnet.check(host, family)
}
