// biome-ignore lint/style/noRestrictedImports: this is the one place that uses Ink's own Text
import { Text as InkText, type TextProps } from 'ink'
import { Children, createContext, type ReactElement, use } from 'react'
import { safeLine } from '../../../text/safe.ts'
import { COLORS, type Tone } from '../theme.ts'

/** False under NO_COLOR. */
export const ColorContext = createContext(true)

export function useColor(tone: Tone | undefined): string | undefined {
  return use(ColorContext) && tone ? COLORS[tone] : undefined
}

interface Props extends Pick<TextProps, 'bold' | 'inverse' | 'wrap' | 'children'> {
  tone?: Tone
}

/** One line of text. Ink's own Text passes colour codes and links on to the terminal, and a server's text may hold them. */
export function Text({ tone, wrap = 'truncate', children, ...style }: Props): ReactElement {
  return (
    <InkText color={useColor(tone)} wrap={wrap} {...style}>
      {Children.map(children, (child) => (typeof child === 'string' ? safeLine(child) : child))}
    </InkText>
  )
}
