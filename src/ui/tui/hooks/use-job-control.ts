import { useApp } from 'ink'
import { useCallback, useLayoutEffect } from 'react'

/** Gives the terminal back while the process is stopped. Returns what Ctrl-Z does, which raw mode keeps from the kernel. */
export function useJobControl(): () => void {
  const { suspendTerminal } = useApp()

  const suspend = useCallback(
    (pid: number) =>
      suspendTerminal(() => {
        // With a listener, the signal would not stop the process.
        const listeners = process.listeners('SIGTSTP')
        process.removeAllListeners('SIGTSTP')
        process.kill(pid, 'SIGTSTP')
        for (const listener of listeners) process.on('SIGTSTP', listener)
      }),
    [suspendTerminal],
  )

  useLayoutEffect(() => {
    const onStop = (): void => void suspend(process.pid)
    process.on('SIGTSTP', onStop)
    return () => void process.off('SIGTSTP', onStop)
  }, [suspend])

  // A PID of 0 is the whole process group.
  return () => void (process.platform !== 'win32' && suspend(0))
}
