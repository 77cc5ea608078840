import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { root } from './files.ts'

/** What a package has compiled in, and does not itself give notice of. */
const COMPILED_IN: Record<string, string[]> = {
  'jq-wasm': [readFileSync(join(root, 'hack/lib/jq-notices.txt'), 'utf8').trim()],
}

/** The notices that bundled packages ask to be passed on, given the paths of the bundled files. */
export function licensesOf(inputs: string[]): string {
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []))
  const notices = [...folders].sort().map((folder) => {
    const read = (file: string): string => readFileSync(join(root, folder, file), 'utf8').trim()
    const { name, version, license } = JSON.parse(read('package.json'))
    const files = readdirSync(join(root, folder)).filter((file) => /^(licen[cs]e|notice|copying)(\W|$)/i.test(file))
    return [`${name} ${version} (${license})`, ...files.map(read), ...(COMPILED_IN[name] ?? [])].join('\n\n')
  })
  return `${notices.join(`\n\n${'-'.repeat(80)}\n\n`)}\n`
}
