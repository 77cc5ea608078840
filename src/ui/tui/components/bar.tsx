import { Box } from 'ink'
import type { ReactElement } from 'react'
import type { Progress } from '../../phrases.ts'
import { useMeasured } from '../hooks/use-measured.ts'
import { Text } from './text.tsx'

interface Props {
  progress: Progress
  /** The glyphs of what is done, and of what is not. */
  glyphs?: string
  /** It is in the chosen row of a table. */
  isChosen?: boolean
}

/** The bar is full only when nothing is pending, and one failure in a million still takes a cell. */
export function Bar({ progress, width, glyphs = '━─', isChosen }: Props & { width: number }): ReactElement {
  const { total, failed, pending } = progress
  const done = total ? Math.floor(((total - pending) * width) / total) : width
  const bad = failed ? Math.min(width, Math.max(1, Math.floor((failed * width) / total))) : 0
  const good = Math.max(0, done - bad)
  return (
    <Text>
      <Text tone={isChosen ? 'highlighted' : pending || failed ? 'accent' : 'good'}>
        {glyphs.charAt(0).repeat(good)}
      </Text>
      <Text tone="bad">{'✗'.repeat(bad)}</Text>
      <Text tone="faint">{glyphs.charAt(1).repeat(Math.max(0, width - good - bad))}</Text>
    </Text>
  )
}

/** A bar as wide as the room that its row has left. */
export function WideBar(props: Props): ReactElement {
  const { ref, width } = useMeasured()
  return (
    <Box ref={ref} flexGrow={1} flexBasis={0} minWidth={0} height={1}>
      <Bar {...props} width={width} />
    </Box>
  )
}
