import assert from 'node:assert/strict'
import { randomBytes } from 'node:crypto'
import { mkdtempSync, readdirSync, rmdirSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { test } from 'uvu'
import { Spool } from '../../../src/records/spool.ts'

const folder = mkdtempSync(join(tmpdir(), 'spool-'))
process.env.TMPDIR = folder

test('gives back what outgrew its memory, and leaves no file to be found', () => {
  const buffers = Array.from({ length: 20 }, (_, index) => randomBytes(index % 3 ? 900_001 : 7))
  const spool = new Spool()
  for (const data of buffers) spool.push(data)

  assert.deepEqual([...spool], buffers)
  assert.deepEqual(readdirSync(folder), [])
})

test('needs no temporary directory until it is large, and then says so', () => {
  rmdirSync(folder)
  const spool = new Spool()
  spool.push(Buffer.alloc(1_000_000))

  assert.throws(() => spool.push(Buffer.alloc(9_000_000)), /Set TMPDIR/)
})

test.run()
