import { Box } from 'ink'
import type { ReactElement } from 'react'
import type { BatchStatus } from '../../../api/status.ts'
import { formatCount } from '../../../text/count.ts'
import { foldLines } from '../../../text/message-lines.ts'
import { Panel } from './panel.tsx'
import { Paragraph } from './paragraph.tsx'
import { Text } from './text.tsx'

interface Props {
  status: BatchStatus
  maxRows: number
  matches(text: string): boolean
}

/** The commonest failures and warnings: each with its examples and whole message where there is room, else in a line. */
export function Causes({ status: { failures = [], warnings = [] }, maxRows, matches }: Props): ReactElement | null {
  const causes = [
    ...failures.map((cause) => ({ ...cause, text: `${cause.reason}: ${foldLines(cause.message)}`, isWarning: false })),
    ...warnings.map((cause) => ({ ...cause, text: cause.message, isWarning: true })),
  ]
    .filter(({ text, examples }) => matches(`${text} ${examples.join(' ')}`))
    .slice(0, maxRows)
  if (!causes.length) return null
  const rowsEach = Math.floor(maxRows / causes.length)
  const digits = Math.max(...causes.map(({ count }) => formatCount(count).length))
  const title = !warnings.length ? 'Failures' : failures.length ? 'Failures and warnings' : 'Warnings'
  return (
    <Panel title={title} note="by cause">
      {causes.map(({ count, text, examples, isWarning }) => (
        <Box key={text} gap={1}>
          <Box flexShrink={0}>
            <Text
              tone={isWarning ? 'warn' : 'bad'}
            >{`${isWarning ? '!' : '✗'} ${formatCount(count).padStart(digits)}`}</Text>
          </Box>
          <Box flexDirection="column" flexGrow={1} flexBasis={0}>
            {rowsEach > 2 ? <Paragraph text={text} maxLines={rowsEach - 1} /> : <Text>{text}</Text>}
            {rowsEach > 1 && <Text tone="faint">{examples.join(', ') + (count > examples.length ? ', …' : '')}</Text>}
          </Box>
        </Box>
      ))}
    </Panel>
  )
}
