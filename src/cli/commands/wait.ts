import { plainPresenter } from '../../ui/plain.ts'
import { attach, checkAttaching, noteEarlierResult } from '../attach.ts'
import { namedBatch } from '../connection.ts'
import type { Invocation } from '../invocation.ts'

export async function run(invocation: Invocation): Promise<number> {
  checkAttaching(invocation.flags)
  const { session, batch } = await namedBatch(invocation)
  await noteEarlierResult(invocation, session, batch)
  return attach(invocation, session, batch, plainPresenter(invocation.streams.stderr))
}
