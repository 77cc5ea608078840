// What jq's thread needs beside the code that starts it. A bundle replaces this module: see hack/lib/jq-assets.ts.
import { readFile } from 'node:fs/promises'

export const { THREAD_URL } = await import('./thread.ts')
export const WASM_BYTES = await readFile(new URL(import.meta.resolve('jq-wasm/jq.wasm')))
