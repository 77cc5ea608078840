// Where each kind of bundle keeps jq's WebAssembly and the code of its thread.
import type { Plugin } from 'esbuild'

function replaceAssets(contents: string): Plugin {
  return { name: 'jq-assets', setup: ({ onLoad }) => onLoad({ filter: /edit[\\/]assets\.ts$/ }, () => ({ contents })) }
}

/** A module that is imported on demand is a chunk of its own, which is the file that a thread needs. */
export const jqAssetsAsFiles: Plugin = replaceAssets(`
  import { readFile } from 'node:fs/promises'
  import path from 'jq-wasm/jq.wasm'
  export const { THREAD_URL } = await import('./thread.ts')
  export const WASM_BYTES = await readFile(new URL(path, import.meta.url))
`)

/** The executable has no files beside it. */
export function jqAssetsInline(threadCode: string): Plugin {
  return replaceAssets(`
    export { default as WASM_BYTES } from 'jq-wasm/jq.wasm'
    export const THREAD_URL = new URL('data:text/javascript;base64,${Buffer.from(threadCode).toString('base64')}')
  `)
}
