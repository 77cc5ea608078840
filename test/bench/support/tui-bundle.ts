import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'
import { esbuildOptions } from '../../../hack/lib/bundle.ts'
import { tempDir } from '../../support/names.ts'

/** Bundled, with React's production build, as the plugin is. */
export async function bundleProgram(): Promise<string> {
  const outfile = join(tempDir(), 'stage.mjs')
  await build({
    ...esbuildOptions,
    entryPoints: [fileURLToPath(new URL('tui-stage.ts', import.meta.url))],
    outfile,
    // In one file, the import of Ink's debugger is not left until it is needed.
    external: [],
    alias: { 'react-devtools-core': 'react' },
  })
  return outfile
}
