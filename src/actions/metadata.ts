import type { ActionOptions } from '../api/action.ts'
import type { Change } from '../match/changes.ts'
import { InputError } from '../text/input-error.ts'
import { checkAnnotationKey, checkLabelKey, checkLabelValue } from '../text/names.ts'
import { type Action, type Live, TargetFailure } from './action.ts'
import { applyEdit } from './edit.ts'

type Options = ActionOptions['label']
type Field = 'labels' | 'annotations'

function metadataAction(
  field: Field,
  checkKey: (key: string) => void,
  checkValue?: (value: string) => void,
): Action<Options> {
  return {
    rights: () => [{ verbs: ['get', 'patch'] }],

    start({ set = {}, remove = [], overwrite }) {
      const wanted = new Map<string, string | undefined>([
        ...Object.entries(set),
        ...remove.map((key): [string, undefined] => [key, undefined]),
      ])
      if (!wanted.size) throw new InputError(`no ${field} to set or remove`, 'Give KEY=VALUE or KEY-.')
      for (const [key, value] of wanted) {
        checkKey(key)
        if (value !== undefined) checkValue?.(value)
      }

      function changesTo(live: Live): Change[] {
        const present = new Map(Object.entries(live.metadata[field] ?? {}))
        return [...wanted]
          .filter(([key, value]) => present.get(key) !== value)
          .map(([key, value]) => {
            if (!overwrite && value !== undefined && present.has(key)) {
              throw new TargetFailure('AlreadySet', `${key} has another value, and --overwrite is false`)
            }
            return {
              path: ['metadata', field, key],
              before: JSON.stringify(present.get(key)),
              after: JSON.stringify(value),
            }
          })
      }

      return {
        remembers: true,
        apply: (target, context) => applyEdit(target, context, { metadataOnly: true, propose: changesTo }),
      }
    },
  }
}

export const label = metadataAction('labels', checkLabelKey, checkLabelValue)
export const annotate = metadataAction('annotations', checkAnnotationKey)
