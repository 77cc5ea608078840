/** Bad usage or input. The message says what is wrong and where; the hint says what to do. */
export class InputError extends Error {
  override readonly name = 'InputError'
  readonly hint: string | undefined

  constructor(message: string, hint?: string) {
    super(message)
    this.hint = hint
  }
}

/** Runs a step, and says in its error where the user wrote what it works on. */
export function withPlace<T>(place: string, step: () => T): T {
  try {
    return step()
  } catch (error) {
    if (error instanceof InputError) throw new InputError(`${place}: ${error.message}`, error.hint)
    // The kube layer cannot import this one.
    throw error instanceof Error && error.name === 'UnknownResourceError'
      ? new InputError(`${place}: ${error.message}`)
      : error
  }
}
