import * as z from 'zod'
import { healthRuleSchema, MAX_RULES } from '../health/rule.ts'
import { between, dnsLabel, text } from './fields.ts'
import { MAX_RUNNING_JOBS } from './limits.ts'
import { podSettingsSchema } from './pod-settings.ts'

export const SETTINGS_NAME = 'concur-settings'
export const SETTINGS_KEY = 'settings.json'
export const DEFAULT_MAX_RUNNING_JOBS = 50
/** The coordinator keeps four watches open in each. */
export const MAX_NAMESPACES = 100
/** The coordinator's pods get the namespaces in this variable, so that a change of them starts new pods. */
export const NAMESPACES_VARIABLE = 'CONCUR_NAMESPACES'

/** What `install` was told. The coordinator follows it without a restart. */
export const settingsSchema = z.object({
  version: z.literal(1),
  release: text(),
  image: text(),
  maxRunningJobs: between(1, MAX_RUNNING_JOBS),
  podSettings: podSettingsSchema.default({}),
  coordinatorPodSettings: podSettingsSchema.optional(),
  /** The only namespaces whose batches the coordinator runs. Without it, it runs all. */
  namespaces: z.array(dnsLabel()).min(1).max(MAX_NAMESPACES).optional(),
  /** Only the plugin reads these. It copies those that apply into each Batch that it plans. */
  healthRules: z.array(healthRuleSchema).max(MAX_RULES).optional(),
})

export type Settings = z.output<typeof settingsSchema>

export function parseSettings(configMap: { data?: Record<string, string> }): Settings {
  return settingsSchema.parse(JSON.parse(configMap.data?.[SETTINGS_KEY] ?? '{}'))
}
