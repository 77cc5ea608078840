/** An error for the user. The message says what is wrong and where; the hint says what to do. */
export class HintedError extends Error {
  readonly hint: string | undefined

  constructor(message: string, hint?: string) {
    super(message)
    this.hint = hint
  }
}

/** Bad usage or input. */
export class InputError extends HintedError {
  override readonly name = 'InputError'
}

/** Prefixes the step's InputError with `place`, such as a file and line. */
export function withPlace<T>(place: string, step: () => T): T {
  try {
    return step()
  } catch (error) {
    if (error instanceof InputError) throw new InputError(`${place}: ${error.message}`, error.hint)
    // UnknownResourceError is matched by name, because src/text may not import src/kube.
    if (error instanceof Error && error.name === 'UnknownResourceError')
      throw new InputError(`${place}: ${error.message}`)
    throw error
  }
}
