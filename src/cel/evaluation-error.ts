/** An expression failed on one object. The message holds no value of the object, which may be a Secret. */
export class EvaluationError extends Error {
  override readonly name = 'EvaluationError'
  readonly missingField: boolean

  constructor(message: string, missingField = false) {
    super(message)
    this.missingField = missingField
  }
}
