import { type ReactElement, useMemo } from 'react'
import { Screen } from '../components/screen.tsx'
import { type Column, Table } from '../components/table.tsx'
import { Text } from '../components/text.tsx'
import { useList } from '../hooks/use-list.ts'
import { useShell } from '../hooks/use-shell.ts'
import type { Binding } from '../keys.ts'

type Entry = Pick<Binding, 'keys' | 'shown' | 'help'>

const EVERYWHERE: Entry[] = [
  { keys: ['ctrl-c'], help: 'Leave, with exit code 130' },
  { keys: ['ctrl-z'], help: 'Suspend; "fg" comes back' },
  { keys: ['ctrl-l'], help: 'Draw the screen again' },
]
const COLUMNS: Column<Entry>[] = [
  { width: 9, cell: ({ keys: [first = ''], shown = first }) => ({ text: shown, tone: 'accent' }) },
  { cell: ({ help }) => help },
]
const LIST = { text: ({ help }: Entry) => help }

export function HelpScreen({ keys }: { keys: Entry[] }): ReactElement {
  const shell = useShell()
  const entries = useMemo(() => [...keys, ...EVERYWHERE], [keys])
  const list = useList(entries, LIST)
  const close = { keys: ['?'], help: 'Close this help', run: () => shell.back() }
  const hint = <Text tone="faint">These are the keys of the screen that you came from.</Text>
  return (
    <Screen keys={list.withKeys([close])} list={list} hint={hint}>
      <Table title="Keys" list={list} columns={COLUMNS} empty="" />
    </Screen>
  )
}
