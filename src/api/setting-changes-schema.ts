import * as z from 'zod'
import { stringMap, time } from './fields.ts'

export const settingChangesSchema = z
  .object({
    approved: stringMap().describe('The fields of the spec that can change, as they were approved.'),
    since: time().optional().describe('If the approved values are not known: when those in approved were first seen.'),
    changed: z
      .record(z.string(), z.object({ to: z.string(), at: time() }))
      .optional()
      .describe('For each field that has changed since, even back again: its latest value, and when that was seen.'),
  })
  .describe('What has been changed in the spec since the plan was approved.')

export type SettingChanges = z.output<typeof settingChangesSchema>
