import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

const folder = fileURLToPath(new URL('releases', import.meta.url))

/** Every release that this build must stay compatible with. Each is a folder that hack/compat.ts wrote. */
export const listReleases = (): string[] => readdirSync(folder).filter((name) => !name.startsWith('.'))

export const releasePath = (release: string, file = ''): string => join(folder, release, file)

export const readFixture = (release: string, file: string): string => readFileSync(releasePath(release, file), 'utf8')

/** The lines of a release's golden file that are no longer true. A build may add lines, but may not lose one. */
export function missingLines(release: string, file: string, observed: string[]): string[] {
  const present = new Set(observed)
  return readFixture(release, file)
    .trimEnd()
    .split('\n')
    .filter((line) => !present.has(line))
}
