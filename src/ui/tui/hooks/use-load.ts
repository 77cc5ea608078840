import { isDeepStrictEqual } from 'node:util'
import { useEffect, useEffectEvent, useState } from 'react'
import { errorText } from '../error-text.ts'
import { useIsTopScreen } from './use-shell.ts'

export interface Loaded<T> {
  value?: T
  error?: string
}

interface LoadOptions {
  /** When this changes, what was loaded is dropped and loaded again. */
  key?: unknown
  /** Load again this long after each answer, while the screen is shown. */
  everyMs?: number
  /** Go on while another screen covers this one. */
  inBackground?: boolean
}

/** Reads something for a screen. An answer that equals the last draws nothing, and an error keeps the last value. */
export function useLoad<T>(load: (signal: AbortSignal) => Promise<T>, options: LoadOptions = {}): Loaded<T> {
  const { key, everyMs, inBackground } = options
  const [state, setState] = useState<{ key: unknown; loaded: Loaded<T> }>()
  const isTop = useIsTopScreen()
  const isShown = useEffectEvent(() => isTop || inBackground)
  const loadLatest = useEffectEvent(load)

  useEffect(() => {
    const closed = new AbortController()
    let timer: NodeJS.Timeout | undefined
    let last: Loaded<T> | undefined

    async function read(): Promise<void> {
      if (!last || isShown()) {
        const loaded = await loadLatest(closed.signal).then(
          (value) => ({ value }),
          (error: unknown) => ({ value: last?.value, error: errorText(error) }),
        )
        if (closed.signal.aborted) return
        if (!isDeepStrictEqual(loaded, last)) setState({ key, loaded })
        last = loaded
      }
      if (everyMs) timer = setTimeout(read, everyMs)
    }

    void read()
    return () => {
      closed.abort()
      clearTimeout(timer)
    }
  }, [key, everyMs])

  return state && state.key === key ? state.loaded : {}
}
