// These packages are CommonJS. In a bundle with chunks, import() of one gives only a default export, so it gets this file.
export { HttpsProxyAgent } from 'https-proxy-agent'
export { SocksProxyAgent } from 'socks-proxy-agent'
