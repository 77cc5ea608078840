import { createHmac } from 'node:crypto'
import { gunzipSync, gzipSync } from 'node:zlib'
import { MAX_RECORD_BYTES, MAX_UNPACKED_BYTES } from '../api/limits.ts'
import { InputError } from '../text/input-error.ts'
import { RecordError } from './codec.ts'
import type { Input } from './store.ts'

const PACKED = '.gz'
/** Smaller values stay as they are, so that a pod can take them as environment values. */
const PACK_FROM = 256 * 1024

/**
 * The input's digest is stored in a ConfigMap, where a plain hash of a short secret could be guessed. So it is keyed by
 * a random value that the plugin adds to the Secret or, for a Secret that has none, by the UID that the store adds.
 */
export const SALT_KEY = 'concur.salt'
export const UID_KEY = 'concur.uid'

/** The init container that checks the input of `run`, and its exit code for an input that is not the planned one. */
export const INPUT_CHECK = { name: 'check-input', exitCode: 65 }

/** What the user gave, without the keys of its digest. */
export function userInput({ [SALT_KEY]: _salt, [UID_KEY]: _uid, ...input }: Input): Input {
  return input
}

export function digestInput(input: Input): string {
  const entries = Object.entries(userInput(input)).sort(([a], [b]) => (a < b ? -1 : 1))
  return createHmac('sha256', input[SALT_KEY] ?? input[UID_KEY] ?? '')
    .update(JSON.stringify(entries))
    .digest('hex')
}

/** Plans of the first release have no digest of their input, and pass. */
export function checkInput(input: Input, name: string | undefined, digest: string | undefined): void {
  if (digest === undefined || digestInput(input) === digest) return
  const fault = Object.keys(input).length ? 'was changed or replaced after the batch was planned' : 'is missing'
  throw new RecordError(`the input ${name} ${fault}. Restore it and retry, or start a new batch`)
}

/** An input as a Secret's `data`. */
export function encodeInput(input: Input): Record<string, string> {
  const largest = Math.max(0, ...Object.values(input).map((value) => Buffer.byteLength(value)))
  const advice = 'Split it into several batches.'
  if (largest > MAX_UNPACKED_BYTES) {
    const [size, limit] = [largest, MAX_UNPACKED_BYTES].map((bytes) => Math.ceil(bytes / 2 ** 20))
    throw new InputError(`the input is ${size} MiB, and a batch holds at most ${limit} MiB`, advice)
  }
  const entries = Object.entries(input).map(([key, value]): [string, Buffer] =>
    value.length < PACK_FROM ? [key, Buffer.from(value)] : [key + PACKED, gzipSync(value)],
  )
  const packed = entries.reduce((sum, [, data]) => sum + data.length, 0)
  if (packed > MAX_RECORD_BYTES)
    throw new InputError('the input does not fit in a Secret: the limit is 1 MB after compression', advice)
  return Object.fromEntries(entries.map(([key, data]) => [key, data.toString('base64')]))
}

export function decodeInput(data: Record<string, string>): Input {
  return Object.fromEntries(
    Object.entries(data).map(([key, value]) => {
      const bytes = Buffer.from(value, 'base64')
      if (!key.endsWith(PACKED)) return [key, bytes.toString()]
      try {
        return [key.slice(0, -PACKED.length), gunzipSync(bytes, { maxOutputLength: MAX_UNPACKED_BYTES }).toString()]
      } catch {
        throw new RecordError(`the key ${key} of the input Secret is not gzip, or unpacks to more than 32 MiB`)
      }
    }),
  )
}
