// npm run generate: writes manifests/, the Helm chart and the references in docs/ from the source.
import { readdirSync, rmSync } from 'node:fs'
import { join, relative } from 'node:path'
import { generatedFiles } from './generate/files.ts'
import { root, writeIfChanged } from './lib/files.ts'

const files = generatedFiles()
for (const [path, text] of Object.entries(files)) await writeIfChanged(join(root, path), Buffer.from(text))
for (const entry of readdirSync(join(root, 'manifests'), { recursive: true, withFileTypes: true })) {
  const path = join(entry.parentPath, entry.name)
  if (entry.isFile() && !(relative(root, path) in files)) rmSync(path)
}
