import { Box, Text } from 'ink'
import type { ReactElement } from 'react'
import { paintBlock } from './block.ts'
import type { Block, Layout } from './view.ts'

/** Private-use characters, one for each block. */
const FIRST_MARK = 0xe000
const MARK = /[\ue000-\uf8ff]/g

/**
 * Ink places the blocks, as a mark at the start of each of their rows, and `fill` puts the text there. Ink's own
 * text takes 35 to 60 ms a frame at 200x50, and it keeps every string that it has measured.
 */
export function Frame({ layout }: { layout: Layout }): ReactElement {
  const blocks = layout.flat()
  const pane = (block: Block): ReactElement => {
    const mark = String.fromCharCode(FIRST_MARK + blocks.indexOf(block))
    return (
      <Box key={mark} width={block.width} height={block.height} flexShrink={0}>
        <Text>{Array(block.height).fill(mark).join('\n')}</Text>
      </Box>
    )
  }
  return (
    <Box flexDirection="column">
      {layout.map((row, index) => (
        <Box key={index}>{row.filter(({ height }) => height > 0).map(pane)}</Box>
      ))}
    </Box>
  )
}

/** The blocks' sizes as a string. `Frame` needs rendering again only when it changes. */
export function geometryKey(layout: Layout): string {
  return layout.map((row) => row.map(({ width, height }) => `${width}x${height}`).join()).join(';')
}

/** Blocks are as wide as their boxes, so each row's text follows on from the last. */
export function fill(frame: string, layout: Layout): string {
  const painted = layout.flat().map(paintBlock)
  const next = (mark: string): string => painted[mark.charCodeAt(0) - FIRST_MARK]?.shift() ?? ''
  return frame
    .split('\n')
    .map((row) => (row.match(MARK) ?? []).map(next).join('').trimEnd())
    .join('\n')
}
