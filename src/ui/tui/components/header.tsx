import { Box } from 'ink'
import type { ReactElement, ReactNode } from 'react'
import stringWidth from 'string-width'
import { useMeasured } from '../hooks/use-measured.ts'
import { Text } from './text.tsx'

const BRAND = ' concur '

interface Props {
  context: string
  titles: string[]
  badge?: ReactNode
}

/** A narrow header drops titles first and keeps the context, which says what cluster a key will act on. */
export function Header({ context, titles, badge }: Props): ReactElement {
  const { ref, width } = useMeasured()
  const fits = (shown: string[]): boolean => !width || stringWidth([BRAND + context, ...shown].join(' › ')) < width
  const shown = [titles, titles.slice(-2), titles.slice(-1)].find(fits)
  return (
    <Box height={1} flexShrink={0} paddingRight={1} gap={1}>
      <Box ref={ref} flexGrow={1} flexBasis={0} minWidth={0}>
        <Text>
          {shown && <Text inverse>{BRAND}</Text>} <Text bold>{context}</Text>
          {(shown ?? titles.slice(-1)).map((title) => ` › ${title}`).join('')}
        </Text>
      </Box>
      <Box flexShrink={0}>{badge}</Box>
    </Box>
  )
}
