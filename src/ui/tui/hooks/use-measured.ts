import { type DOMElement, useBoxMetrics } from 'ink'
import { type RefObject, useRef } from 'react'

/** The size that Ink's layout has given to the Box that gets `ref`. It is 0 by 0 until the first layout. */
export function useMeasured(): { ref: RefObject<DOMElement | null>; width: number; height: number } {
  const ref = useRef<DOMElement>(null)
  const { width, height } = useBoxMetrics(ref)
  return { ref, width, height }
}
