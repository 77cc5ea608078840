import { gunzipSync, gzipSync } from 'node:zlib'
import { MAX_RECORD_BYTES, MAX_UNPACKED_BYTES } from '../api/limits.ts'
import { InputError } from '../text/input-error.ts'
import type { Input } from './store.ts'

const PACKED = '.gz'
/** Smaller values stay as they are, so that a pod can take them as environment values. */
const PACK_FROM = 256 * 1024

/** An input as a Secret's `data`. */
export function encodeInput(input: Input): Record<string, string> {
  const largest = Math.max(0, ...Object.values(input).map((value) => Buffer.byteLength(value)))
  if (largest > MAX_UNPACKED_BYTES) {
    throw new InputError(
      `the input is ${Math.ceil(largest / 2 ** 20)} MiB, and a batch holds at most ${MAX_UNPACKED_BYTES / 2 ** 20} MiB`,
      'Split it into several batches.',
    )
  }
  const entries = Object.entries(input).map(([key, value]): [string, Buffer] =>
    value.length < PACK_FROM ? [key, Buffer.from(value)] : [key + PACKED, gzipSync(value)],
  )
  const packed = entries.reduce((sum, [, data]) => sum + data.length, 0)
  if (packed > MAX_RECORD_BYTES) {
    throw new InputError(
      'the input does not fit in a Secret: the limit is 1 MB after compression',
      'Split it into several batches.',
    )
  }
  return Object.fromEntries(entries.map(([key, data]) => [key, data.toString('base64')]))
}

export function decodeInput(data: Record<string, string>): Input {
  return Object.fromEntries(
    Object.entries(data).map(([key, value]) => {
      const bytes = Buffer.from(value, 'base64')
      if (!key.endsWith(PACKED)) return [key, bytes.toString()]
      return [key.slice(0, -PACKED.length), gunzipSync(bytes, { maxOutputLength: MAX_UNPACKED_BYTES }).toString()]
    }),
  )
}
