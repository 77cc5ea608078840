import { Box } from 'ink'
import type { ReactElement } from 'react'
import type { Batch } from '../../../api/batch.ts'
import { OutcomeCounts, PhaseBadge, ProgressLine, RequestLine } from './batch-summary.tsx'
import { Header } from './header.tsx'

/** What stands beside the bar: the share, and two counts of up to a million. */
const FIGURES_WIDTH = 28

/** The summary that stays in the scrollback when the live view closes, above the result. */
export function LastFrame({ context, batch, width }: { context: string; batch: Batch; width: number }): ReactElement {
  return (
    <Box flexDirection="column" width={width}>
      <Header context={context} titles={[batch.metadata.name]} badge={<PhaseBadge batch={batch} />} />
      <Box flexDirection="column" paddingX={1}>
        <RequestLine batch={batch} />
        <ProgressLine batch={batch} barWidth={Math.max(1, width - FIGURES_WIDTH)} />
        <OutcomeCounts batch={batch} />
      </Box>
    </Box>
  )
}
