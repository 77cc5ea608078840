import { runAction } from '../action.ts'
import { expectWords, type Invocation } from '../invocation.ts'
import { readWaitingFlags } from '../waiting-flags.ts'

export async function run(invocation: Invocation): Promise<number> {
  expectWords(invocation, 1, 'resource types, such as deploy,sts')
  return runAction(invocation, { action: { restart: readWaitingFlags(invocation) }, resources: invocation.words[0] })
}
