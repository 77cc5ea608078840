import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { build } from 'esbuild'
import { chunkedOptions } from '../../../../hack/lib/bundle.ts'

/** The filter as it is shipped: a thread of Node 20 cannot load TypeScript. */
export async function loadFilter() {
  const outdir = mkdtempSync(join(tmpdir(), 'concur-jq-'))
  process.on('exit', () => rmSync(outdir, { recursive: true }))
  await build({ ...chunkedOptions('chunks'), entryPoints: ['src/actions/edit/filter.ts'], outdir })
  return import(pathToFileURL(join(outdir, 'filter.mjs')).href)
}
