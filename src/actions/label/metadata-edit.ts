// label and annotate, which differ only in the map that they edit.

import * as z from 'zod'
import { stringMap, text } from '../../api/fields.ts'
import type { Change } from '../../match/changes.ts'
import { change } from '../../match/changes.ts'
import type { Handler, LiveObject } from '../../target/context.ts'
import { TargetFailure } from '../../target/context.ts'
import { applyEdit } from '../../target/edit.ts'
import { switchFlag } from '../../text/flags.ts'
import { InputError } from '../../text/input-error.ts'
import { parseMetadataEdits } from '../../text/names.ts'
import { allows } from '../command.ts'
import type { ActionDefinition } from '../definition.ts'
import { defineAction, undoByRestoring } from '../definition.ts'

interface MetadataMap {
  noun: 'label' | 'annotation'
  example: string
  sample: Record<string, string>
  checkKey(key: string): void
  checkValue?(value: string): void
}

interface Options {
  set?: Record<string, string>
  remove?: string[]
  overwrite: boolean
}

export function defineMetadataEdit(map: MetadataMap): ActionDefinition {
  const { noun, example } = map
  return defineAction({
    schema: z
      .object({
        set: stringMap().optional().describe(`The ${noun}s to set.`),
        remove: z.array(text()).optional().describe(`The keys of the ${noun}s to remove.`),
        overwrite: z
          .boolean()
          .default(false)
          .describe(`Replace any ${noun} that has another value. If false, that target fails.`),
      })
      .describe(`Set and remove ${noun}s.`),
    selection: 'filtered types',
    waiting: 'optional',
    sample: { about: `Set ${noun}s on ConfigMaps.`, options: { set: map.sample }, selects: 'settings' },

    command: {
      usage: 'RESOURCES KEY=VALUE... KEY-...',
      summary: `Set and remove ${noun}s`,
      example,
      flags: {
        overwrite: switchFlag({
          describe: 'Replace a value that is already set',
          form: { label: 'Overwrite', placeholder: 'no' },
        }),
      },
      form: {
        suits: allows('patch'),
        arguments: {
          label: noun === 'label' ? 'Labels' : 'Annotations',
          placeholder: 'KEY=VALUE KEY-',
          help: 'KEY=VALUE sets, and KEY- removes; spaces part them, outside quotes',
        },
      },
      read({ command, words, rest, flags: { overwrite } }) {
        const [resources, ...edits] = [...words, ...rest]
        if (resources === undefined || resources.includes('=') || !edits.length) {
          throw new InputError(
            `${command} needs resource types, and then KEY=VALUE or KEY-`,
            `See "kubectl concur ${command} --help".`,
          )
        }
        const { set, remove } = parseMetadataEdits(edits, noun)
        return {
          resources,
          options: {
            set: Object.keys(set).length ? set : undefined,
            remove: remove.length ? remove : undefined,
            overwrite,
          },
        }
      },
    },

    undo: undoByRestoring({ metadataOnly: true, secretValues: false }),

    configure: (options) => ({
      policy: {
        capCounts: 'jobs',
        defaultMaxFailures: 0,
        defaultTargetTimeout: '10m',
        defaultNamespaces: 'current',
        skipsNothing: false,
        requestsPerTarget: 2,
        changedWord: 'changed',
      },
      detail: [...wantedValues(options)]
        .map(([key, value]) => (value === undefined ? `${key}-` : `${key}=${value}`))
        .join(' '),
      rights: [{ verbs: ['get', 'patch'] }],
      executor: { kind: 'worker', start: () => startEditing(map, options) },
    }),
  })
}

/** Undefined stands for a key to remove. */
function wantedValues({ set = {}, remove = [] }: Options): Map<string, string | undefined> {
  return new Map([...Object.entries(set), ...remove.map((key) => [key, undefined] as const)])
}

function startEditing({ noun, checkKey, checkValue }: MetadataMap, options: Options): Handler {
  const field = `${noun}s` as const
  const wanted = wantedValues(options)
  if (!wanted.size) throw new InputError(`no ${field} to set or remove`, 'Give KEY=VALUE or KEY-.')
  for (const [key, value] of wanted) {
    checkKey(key)
    if (value !== undefined) checkValue?.(value)
  }

  function propose(live: LiveObject): Change[] {
    const present = new Map(Object.entries(live.metadata[field] ?? {}))
    const differing = [...wanted].filter(([key, value]) => present.get(key) !== value)
    const [taken] = differing.find(([key, value]) => value !== undefined && present.has(key)) ?? []
    if (taken && !options.overwrite)
      throw new TargetFailure('AlreadySet', `${taken} has another value, and --overwrite is false`)
    return differing.map(([key, value]) => change(['metadata', field, key], present.get(key), value))
  }

  return {
    recordsIntents: true,
    apply: (target, context) => applyEdit(target, context, { metadataOnly: true, propose }),
  }
}
