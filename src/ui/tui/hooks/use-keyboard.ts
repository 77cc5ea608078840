import { useInput, usePaste } from 'ink'
import { useEffect, useRef, useState } from 'react'
import { parseKeys } from '../keys.ts'

export type Input = { key: string } | { paste: string }

/**
 * Hands over keys and pastes one at a time. Several can arrive in one read, and each must meet the screen as the one
 * before left it, so the next waits until React has committed.
 */
export function useKeyboard(onInput: (input: Input) => void): void {
  /** The first is the one whose effects are being rendered. */
  const queue = useRef<Input[]>([])
  const handler = useRef(onInput)
  const [turn, setTurn] = useState(0)

  function handleFirst(): void {
    const [input] = queue.current
    if (!input) return
    handler.current(input)
    setTurn((count) => count + 1)
  }

  function enqueue(inputs: Input[]): void {
    const wasIdle = !queue.current.length
    queue.current = queue.current.concat(inputs)
    if (wasIdle) handleFirst()
  }

  useEffect(() => {
    handler.current = onInput
  })
  useEffect(() => {
    if (!turn) return
    queue.current.shift()
    if (queue.current.length) queueMicrotask(handleFirst)
  }, [turn])
  useInput((input, key) => enqueue(parseKeys(input, key).map((name) => ({ key: name }))))
  usePaste((paste) => enqueue([{ paste }]))
}
