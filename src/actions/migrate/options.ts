export interface MigrateOptions {
  to?: string
  settle: string
  keepManagedFields: boolean
}
