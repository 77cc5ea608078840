import { createInterface } from 'node:readline'
import { safeLine } from '../text/safe.ts'
import type { Streams } from './terminal.ts'

/** Resolves to the answer in lower case, or to undefined on Ctrl-C. */
export function ask({ stdin, stderr, env }: Streams, question: string): Promise<string | undefined> {
  const reader = createInterface({ input: stdin, output: stderr, terminal: env.TERM !== 'dumb' })
  return new Promise<string | undefined>((resolve) => {
    reader.on('SIGINT', () => resolve(undefined)).on('close', () => resolve(''))
    reader.question(`${safeLine(question)} [y/N] `, (answer) => resolve(answer.trim().toLowerCase()))
  }).finally(() => reader.close())
}
