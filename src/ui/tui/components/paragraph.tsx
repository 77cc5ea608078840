import { Box } from 'ink'
import type { ReactElement } from 'react'
import { clip } from '../../../text/safe.ts'
import type { Label } from '../theme.ts'
import { Text } from './text.tsx'

/** Wrapping is costly, and no screen has room for more. */
const MAX_CHARS = 2500

/** A text that wraps, and is cut after `maxLines`. */
export function Paragraph({ text, tone, maxLines }: Label & { maxLines: number }): ReactElement {
  return (
    <Box maxHeight={maxLines} flexShrink={0} overflowY="hidden" flexDirection="column">
      <Box flexShrink={0}>
        <Text tone={tone} wrap="wrap">
          {clip(text, MAX_CHARS)}
        </Text>
      </Box>
    </Box>
  )
}
