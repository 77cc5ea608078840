import { lstatSync } from 'node:fs'
import { resolve } from 'node:path'
import { InputError } from '../../../text/input-error.ts'
import { useShell } from './use-shell.ts'

/** Asks for a file's name, and has `write` make the file. `write` resolves to what else the user should know. */
export function useSave(): (what: string, suggested: string, write: (path: string) => Promise<string[]>) => void {
  const shell = useShell()
  return (what, suggested, write) => {
    async function save(path: string): Promise<void> {
      if (lstatSync(path, { throwIfNoEntry: false })) throw new InputError(`${path} exists`, 'Choose another name.')
      shell.say(`Saving ${what}…`)
      const notes = await write(path)
      shell.say([`Saved ${what} to ${path}.`, ...notes].join(' '))
    }
    shell.setDialog({
      question: `Save ${what} as:`,
      text: suggested,
      onAnswer: (name) => shell.hold(save(resolve(name.trim())).catch(shell.showError)),
    })
  }
}
