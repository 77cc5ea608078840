import { faint, fit, type Line, lineWidth, paint } from './line.ts'
import { type Block, inside } from './view.ts'

export function paintBlock(block: Block): string[] {
  const { width, height, lines, title, footer } = block
  if (!title) return Array.from({ length: height }, (_, row) => paint(lines[row] ?? [], width))
  const room = inside(block)
  const side = paint([faint('│')], 1)
  return [
    paint(edge('╭', title, '╮', width), width),
    ...Array.from({ length: room.height }, (_, row) => `${side} ${paint(lines[row] ?? [], room.width)} ${side}`),
    paint(edge('╰', footer, '╯', width), width),
  ]
}

function edge(left: string, text: Line | undefined, right: string, width: number): Line {
  const label = text?.length ? [' ', ...fit(text, Math.min(lineWidth(text), width - 5)), ' '] : []
  return [faint(`${left}─`), ...label, faint('─'.repeat(Math.max(0, width - 3 - lineWidth(label))) + right)]
}
