import { posix } from 'node:path'
import { type Pack, pack } from 'tar-stream'

export type Files = Record<string, Buffer>

/** The same files always give the same bytes, so a runtime recognises a layer that it has. */
export function archive(files: Files, modeOf: (name: string) => number = () => 0o644): Pack {
  const tar = pack()
  const mtime = new Date(0)
  const folders = new Set<string>()
  const addFolder = (name: string): void => {
    if (name === '.' || folders.has(name)) return
    addFolder(posix.dirname(name))
    folders.add(name)
    tar.entry({ name, type: 'directory', mode: 0o755, mtime })
  }
  for (const [name, content] of Object.entries(files)) {
    addFolder(posix.dirname(name))
    tar.entry({ name, mode: modeOf(name), mtime }, content)
  }
  tar.finalize()
  return tar
}
