import assert from 'node:assert/strict'
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { suite } from 'uvu'
import type { Command, Invocation } from '../../../src/cli/command.ts'
import { refuseOverwrites } from '../../../src/cli/overwrites.ts'
import { read } from './command-line.ts'

const test = suite('outputs that are inputs')

test("a subfolder of -f's folder is an input only with --recursive", async () => {
  const folder = mkdtempSync(join(tmpdir(), 'overwrites-'))
  const [beside, below] = [join(folder, 'report.json'), join(folder, 'out', 'report.json')]
  async function check(...words: string[]): Promise<void> {
    const line = await read(['apply', '-f', folder, ...words])
    refuseOverwrites({ flags: line.flags } as Command, { ...line, streams: { env: {} } } as Invocation)
  }
  try {
    mkdirSync(join(folder, 'out'))
    for (const file of [beside, below]) writeFileSync(file, '{}')
    await check('--report', below)
    await assert.rejects(check('-R', '--report', below), /would overwrite/)
    await assert.rejects(check('--report', beside), /would overwrite/)
  } finally {
    rmSync(folder, { recursive: true })
  }
})

test.run()
