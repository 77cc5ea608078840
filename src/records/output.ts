// What a target's command printed. It may be secret, so it is stored only in a page's `outputs` segments.
import * as z from 'zod'
import { count } from '../api/fields.ts'

/** For each of stdout and stderr. Both together fit in a segment even if JSON escapes every byte. */
export const MAX_OUTPUT_BYTES = 64 * 1024

export const outputSchema = z.object({
  stdout: z.string(),
  stderr: z.string(),
  /** How many bytes were dropped from the start of the two streams. */
  omittedBytes: count().optional(),
  /** Absent if the command's end was not seen. */
  exitCode: z.number().int().optional(),
})

export type Output = z.output<typeof outputSchema>

/** Collects a command's two streams in bounded memory. It keeps their ends, where a command says why it failed. */
export class OutputCollector {
  readonly #kept = { stdout: Buffer.alloc(0), stderr: Buffer.alloc(0) }
  #omittedBytes = 0

  write(stream: 'stdout' | 'stderr', chunk: Buffer): void {
    const all = Buffer.concat([this.#kept[stream], chunk])
    let start = Math.max(0, all.length - MAX_OUTPUT_BYTES)
    // A cut inside a UTF-8 character moves on to the next one.
    for (let skipped = 0; start && skipped < 3 && ((all[start] ?? 0) & 0xc0) === 0x80; skipped++) start++
    this.#omittedBytes += start
    this.#kept[stream] = all.subarray(start)
  }

  toOutput(exitCode?: number): Output {
    const { stdout, stderr } = this.#kept
    return { stdout: String(stdout), stderr: String(stderr), omittedBytes: this.#omittedBytes || undefined, exitCode }
  }
}

/** Both streams as one text, stdout first. It is raw: escape it before it goes to a terminal. */
export function outputText({ stdout, stderr, omittedBytes }: Output): string {
  const note = omittedBytes ? `[${omittedBytes} earlier bytes were not kept]\n` : ''
  return `${note}${stdout}${stdout && stderr && !stdout.endsWith('\n') ? '\n' : ''}${stderr}`
}
