import { type RefObject, useRef, useState } from 'react'
import { type Binding, movementKeys } from '../keys.ts'

export interface Scroll {
  top: number
  /** What the document found when it was laid out. */
  extent: RefObject<{ maxTop: number; height: number }>
  keys: Binding[]
  reset(): void
}

export function useScroll(): Scroll {
  const [top, setTop] = useState(0)
  const extent = useRef({ maxTop: 0, height: 1 })
  const clamp = (row: number): number => Math.max(0, Math.min(extent.current.maxTop, row))
  const move = (by: number): void => setTop(clamp(clamp(top) + by))
  return { top, extent, keys: movementKeys(move, () => extent.current.height), reset: () => setTop(0) }
}
