import { ApiError } from './errors.ts'

/** A create that was refused because its namespace is being deleted. */
export function isTerminating(error: unknown): boolean {
  return (
    error instanceof ApiError && Boolean(error.details?.causes?.some(({ reason }) => reason === 'NamespaceTerminating'))
  )
}
