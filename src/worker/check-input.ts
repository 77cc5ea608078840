import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { checkInput, decodeInput } from '../records/input.ts'

/** The init container of a `run` pod: checks the mounted input Secret, from which the kubelet then fills the environment. */
export function checkMountedInput(folder: string, secret: string, digest: string): void {
  // The kubelet's own entries start with two dots, which no key of a Secret may.
  const keys = readdirSync(folder).filter((key) => !key.startsWith('..'))
  const data = Object.fromEntries(keys.map((key) => [key, readFileSync(join(folder, key), 'base64')]))
  checkInput(decodeInput(data), secret, digest)
}
