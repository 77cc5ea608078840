import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'
import { oneFileOptions } from '../../../hack/lib/bundle.ts'
import { tempDir } from '../../support/names.ts'
import { openTerminal } from '../../support/terminal.ts'

/** Bundled, with React's production build, as the plugin is. */
export async function bundleProgram(): Promise<string> {
  const outfile = join(tempDir(), 'stage.mjs')
  await build({
    ...oneFileOptions,
    entryPoints: [fileURLToPath(new URL('tui-stage.ts', import.meta.url))],
    outfile,
  })
  return outfile
}

/** `program` is what `bundleProgram` gave. Resolves once a row has the cursor. */
export async function openStage(program, size, { screen, samples, keys = '', isChanging = false }) {
  const words = [screen, JSON.stringify(samples), ...(isChanging ? ['changing'] : [])]
  const terminal = openTerminal([process.execPath, program, ...words], {
    ...size,
    env: { CONCUR_STATE_DIR: tempDir() },
  })
  await terminal.sees(/│ › /)
  terminal.type(keys)
  return terminal
}

/** From writing the key to the pseudo-terminal until the emulator shows the cursor on another row. */
export async function answerMs(terminal, key) {
  const chosen = () =>
    terminal
      .rows()
      .find((row) => row.includes('│ › '))
      ?.match(/(batch|page|job)-\d+/g)
      ?.at(-1)
  const before = chosen()
  const started = performance.now()
  terminal.type(key)
  while (!chosen() || chosen() === before) {
    if (performance.now() - started > 10_000) throw new Error('a key was not answered')
    await sleep(2)
  }
  return performance.now() - started
}
