import { useWindowSize } from 'ink'
import type { ReactElement } from 'react'
import type { Binding } from '../keys.ts'
import { Text } from './text.tsx'

/** When the keys do not all fit, the bar keeps the last two: help and quit. */
export function KeyBar({ keys }: { keys: Pick<Binding, 'keys' | 'label' | 'shown'>[] }): ReactElement {
  const room = useWindowSize().columns - 2
  const items = keys.flatMap(({ keys: [first], shown = first, label }) => (label ? [{ shown, label }] : []))
  const width = (): number => items.map(({ shown, label }) => `${shown} ${label}`).join('  ').length
  while (items.length > 2 && width() > room) items.splice(-3, 1)
  return (
    <Text>
      {items.map(({ shown, label }, index) => (
        <Text key={shown}>
          {index ? '  ' : ''}
          <Text tone="accent">{shown}</Text> {label}
        </Text>
      ))}
    </Text>
  )
}
