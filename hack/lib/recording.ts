// The part of hack/record.ts that runs inside the cluster's network.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { api } from '../../test/support/api.ts'
import { cleanUpOnSignal, onCleanup, openScope } from '../../test/support/cleanup.ts'
import { createNamespaces } from '../../test/support/objects.ts'
import { batchPath } from '../../test/support/plugin.ts'
import { KEY, openTerminal, type Terminal } from '../../test/support/terminal.ts'
import { createWidgets } from '../../test/support/widgets.ts'
import { root } from './files.ts'
import { DARK, type Shot, shoot, toSvg } from './terminal-svg.ts'

const COUNT = 2000
const NAME = 'shop'
const SIZE = { columns: 106, rows: 26 }
const SHOT_MS = 120
/** A wait in which nothing moves is cut to this. */
const MAX_STILL_MS = 3000
const LAST_SHOT_MS = 6000
/** A longer run is played faster. The clocks on the screen show the real time. */
const MAX_FILM_MS = 40_000

function film(terminal: Terminal): () => string {
  const shots: Shot[] = []
  let changedAt = Date.now()
  const clock = setInterval(() => {
    const rows = shoot(terminal.emulator, DARK)
    const last = shots.at(-1)
    if (last?.rows.join('\n') === rows.join('\n')) return
    shots.push({ rows, atMs: last ? last.atMs + Math.min(MAX_STILL_MS, Date.now() - changedAt) : 0 })
    changedAt = Date.now()
  }, SHOT_MS).unref()
  return () => {
    clearInterval(clock)
    const tookMs = shots.at(-1)?.atMs ?? 0
    const scale = Math.min(1, MAX_FILM_MS / tookMs)
    const played = shots.map(({ rows, atMs }) => ({ rows, atMs: atMs * scale }))
    return toSvg(played, SIZE.columns, tookMs * scale + LAST_SHOT_MS, DARK)
  }
}

async function typeSlowly(terminal: Terminal, keys: string, gapMs: number): Promise<void> {
  for (const key of keys) {
    terminal.type(key)
    await sleep(gapMs)
  }
}

async function record(): Promise<void> {
  const namespaces = await createNamespaces(3, 'team')
  const widgets = await createWidgets({ group: 'shop.example.com' })
  await widgets.create(COUNT, (index) => namespaces[index % namespaces.length] as string)
  await widgets.store('v1beta2')
  onCleanup(() => api.delete(batchPath(NAME)))

  const terminal = openTerminal(['sh', '-i'], { ...SIZE, env: { PS1: '$ ' } })
  await terminal.sees(/^\$/)
  const finish = film(terminal)
  const flags = `--max-parallel 2 --page-size 200 --settle 0s --name ${NAME}`
  await typeSlowly(terminal, `kubectl concur migrate --group ${widgets.group} ${flags}${KEY.enter}`, 25)
  await terminal.sees(/\[y\/N\]/)
  await sleep(MAX_STILL_MS)
  await typeSlowly(terminal, `y${KEY.enter}`, 300)
  await terminal.sees(/Pages [1-9]\d* of/)
  await typeSlowly(terminal, '++', 700)
  await terminal.sees(/succeeded in[\s\S]*\n\$/, 300_000)
  await sleep(2 * SHOT_MS)

  if ((await widgets.inEtcd()).v1beta2 !== COUNT) throw new Error('the migration left objects in the old version')
  writeFileSync(join(root, 'docs/demo.svg'), finish())
  console.log('Wrote docs/demo.svg')
}

const cleanUp = openScope()
cleanUpOnSignal()
try {
  await record()
} finally {
  await cleanUp()
}
