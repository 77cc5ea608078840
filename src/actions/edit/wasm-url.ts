// In a bundle, hack/lib/bundle.ts replaces this module with one that names the bundle's own copy.
export const WASM_URL = new URL(import.meta.resolve('jq-wasm/jq.wasm'))
