import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import { build } from 'esbuild'

const BUNDLE = 'dist/bench/million-stage.mjs'

/** Bundled as the product is: the TypeScript loader would add to both time and memory. */
export async function bundleStages() {
  await build({
    entryPoints: ['test/bench/support/million-stage.ts'],
    outfile: BUNDLE,
    bundle: true,
    platform: 'node',
    format: 'esm',
    banner: { js: "import { createRequire } from 'node:module'; const require = createRequire(import.meta.url)" },
  })
}

/** Each stage has a process of its own, so that the peak of memory is its own too. */
export async function stage(name, targets, ...more) {
  const args = [BUNDLE, name, String(targets), ...more]
  return JSON.parse((await promisify(execFile)(process.execPath, args)).stdout)
}
