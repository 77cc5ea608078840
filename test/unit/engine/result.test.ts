import assert from 'node:assert/strict'
import { suite } from 'uvu'
import { readResult } from '../../../src/engine/result.ts'
import { memoryBlobStore } from '../../../src/store/blob-store.ts'
import { localStore } from '../../../src/store/local-store.ts'
import { CheckpointWriter, Superseded } from '../../../src/worker/checkpoint-writer.ts'
import { ref } from './states.ts'

const test = suite("a Job's result")
const attempt = (number) => ({ batch: ref('a'), task: 'page-0', round: 1, attempt: number })

async function halfDone(store, number) {
  const writer = await CheckpointWriter.claim(store, attempt(number))
  writer.setSize(2)
  writer.record(0, 'changed')
  await writer.save()
  writer.record(1, 'changed')
  return writer
}

test("cannot be changed by the worker's last write once it is read", async () => {
  const store = localStore(memoryBlobStore())
  const writer = await halfDone(store, 0)
  assert.equal((await readResult(store, attempt(0))).outcomes, 'c-')
  await assert.rejects(writer.save(), Superseded)
  assert.equal((await readResult(store, attempt(0))).outcomes, 'c-')
})

test("read late by an old leader, does not stop the next attempt's worker", async () => {
  const store = localStore(memoryBlobStore())
  const writer = await halfDone(store, 1)
  await readResult(store, attempt(0))
  await writer.end({ state: 'done' })
  assert.equal((await readResult(store, attempt(1))).outcomes, 'cc')
})

test.run()
