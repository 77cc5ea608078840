import { createInterface } from 'node:readline'
import { safeLine } from '../text/safe.ts'
import type { Streams } from './terminal.ts'

/** Asks a question, and takes any answer but yes for no. Resolves to undefined on Ctrl-C. */
export function ask({ stdin, stderr, env }: Streams, question: string): Promise<boolean | undefined> {
  const reader = createInterface({ input: stdin, output: stderr, terminal: env.TERM !== 'dumb' })
  return new Promise<boolean | undefined>((resolve) => {
    reader.on('SIGINT', () => resolve(undefined)).on('close', () => resolve(false))
    reader.question(`${safeLine(question)} [y/N] `, (answer) => resolve(/^y(es)?$/i.test(answer.trim())))
  }).finally(() => reader.close())
}
