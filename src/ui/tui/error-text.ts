export function errorText(error: unknown): string {
  if (!(error instanceof Error)) return String(error)
  return 'hint' in error && error.hint ? `${error.message}. ${error.hint}` : error.message
}
