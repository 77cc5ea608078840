import { runAction } from '../action.ts'
import { expectWords, type Invocation } from '../invocation.ts'
import { readWaitingFlags } from '../waiting-flags.ts'

export async function run(invocation: Invocation): Promise<number> {
  expectWords(invocation, 1, 'resource types, such as deploy,sts')
  const { flags, words } = invocation
  flags.required('replicas', 'scale')
  const scale = { replicas: flags.integer('replicas', 0) ?? 0, ...readWaitingFlags(invocation) }
  return runAction(invocation, { action: { scale }, resources: words[0] })
}
