import { useWindowSize } from 'ink'
import type { ReactElement } from 'react'
import { Panel } from './panel.tsx'
import { Paragraph } from './paragraph.tsx'

/** The whole text of a table's chosen row, below the table. */
export function Detail({ title, text }: { title: string; text: string }): ReactElement {
  const { rows } = useWindowSize()
  return (
    <Panel title={title} minHeight={rows >= 20 ? 5 : undefined}>
      <Paragraph text={text} maxLines={Math.floor(rows / 2) - 1} />
    </Panel>
  )
}
