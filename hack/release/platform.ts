// node --import tsx hack/release/platform.ts: builds only this machine's archive, in dist/release. It needs no bash.
import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { bundle } from '../lib/bundle.ts'
import { dist } from '../lib/files.ts'
import { writeArchive } from './archives.ts'

await bundle()
mkdirSync(join(dist, 'release'), { recursive: true })
await writeArchive(join(dist, 'release'))
