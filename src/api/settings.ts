import * as z from 'zod'
import { between, text } from './fields.ts'
import { MAX_RUNNING_JOBS } from './limits.ts'
import { podSettingsSchema } from './pod-settings.ts'

export const SETTINGS_NAME = 'concur-settings'
export const SETTINGS_KEY = 'settings.json'
export const DEFAULT_MAX_RUNNING_JOBS = 50

/** What `install` was told. The coordinator follows it without a restart. */
const settingsSchema = z.object({
  version: z.literal(1),
  release: text(),
  image: text(),
  maxRunningJobs: between(1, MAX_RUNNING_JOBS),
  podSettings: podSettingsSchema.default({}),
  coordinatorPodSettings: podSettingsSchema.optional(),
})

export type Settings = z.output<typeof settingsSchema>

export function parseSettings(configMap: { data?: Record<string, string> }): Settings {
  return settingsSchema.parse(JSON.parse(configMap.data?.[SETTINGS_KEY] ?? '{}'))
}
