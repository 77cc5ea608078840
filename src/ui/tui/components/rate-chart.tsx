import { Box } from 'ink'
import type { ReactElement } from 'react'
import { useMeasured } from '../hooks/use-measured.ts'
import type { Tone } from '../theme.ts'
import { FILL } from './panel.tsx'
import { Text } from './text.tsx'

const LEVELS = '▁▂▃▄▅▆▇█'

/** The latest values that fit, scaled from zero. A chart of one row is a sparkline. */
export function chartRows(values: number[], width: number, height: number): string[] {
  const shown = values.slice(Math.max(0, values.length - width))
  const top = Math.max(0, ...shown) || 1
  const eighths = shown.map((value) => Math.max(1, Math.round((value / top) * height * LEVELS.length)))
  return Array.from({ length: height }, (_, row) => {
    const floor = (height - 1 - row) * LEVELS.length
    const bars = eighths.map((level) => LEVELS[Math.min(LEVELS.length, level - floor) - 1] ?? ' ')
    return bars.join('').padStart(width, floor ? ' ' : '▁')
  })
}

export function RateChart({ rates, tone }: { rates: number[]; tone: Tone }): ReactElement {
  const { ref, width, height } = useMeasured()
  return (
    <Box ref={ref} {...FILL} flexDirection="column">
      {chartRows(rates, width, height).map((row, index) => (
        <Text key={index} tone={tone}>
          {row}
        </Text>
      ))}
    </Box>
  )
}
