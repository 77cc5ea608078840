import { Box, type BoxProps, useWindowSize } from 'ink'
import type { ReactElement, ReactNode } from 'react'
import { Text, useColor } from './text.tsx'

/** A lower terminal has no rows to spare for borders. */
const BORDERS_FROM = 14

/** Takes the room that is left, however large its content is. */
export const FILL = { flexGrow: 1, flexShrink: 1, flexBasis: 0, minHeight: 0, minWidth: 0 } as const

interface Props extends BoxProps {
  title: string
  /** Follows the title. */
  note?: string
  /** In the bottom border. */
  footer?: ReactNode
  children: ReactNode
}

export function Panel({ title, note, footer, children, ...box }: Props): ReactElement {
  const borderColor = useColor('faint')
  const layout = { flexDirection: 'column', flexShrink: 0, paddingX: 1, ...box } as const
  if (useWindowSize().rows < BORDERS_FROM) return <Box {...layout}>{children}</Box>
  return (
    <Box borderStyle="round" borderColor={borderColor} {...layout}>
      <Box position="absolute" top={-1} left={1} right={1}>
        <Text>
          <Text bold> {title} </Text>
          {note && `${note} `}
        </Text>
      </Box>
      {children}
      {footer && (
        <Box position="absolute" bottom={-1} left={1} right={1}>
          <Text> {footer} </Text>
        </Box>
      )}
    </Box>
  )
}
