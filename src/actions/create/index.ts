import * as z from 'zod'
import { text } from '../../api/fields.ts'
import { SERVICE_ACCOUNTS } from '../../api/resources.ts'
import { choiceFlag, listFlag, switchFlag, textFlag } from '../../text/flags.ts'
import { InputError } from '../../text/input-error.ts'
import { EACH_FLAG, expectWords } from '../command.ts'
import { defineAction } from '../definition.ts'
import { WATCH } from '../waiting.ts'
import { startCreating } from './apply.ts'
import { manifestsInput } from './manifests.ts'
import { planCreation } from './plan.ts'

const IF_EXISTS = ['fail', 'skip', 'apply'] as const

const schema = z
  .object({
    manifests: text().optional().describe('YAML documents. If absent, the key "manifests" of inputSecret.'),
    for: text().optional().describe('Wait for this condition: what kubectl wait --for takes, or cel=EXPRESSION.'),
    failOn: text().optional().describe('Fail the target when this condition holds.'),
    ifExists: z
      .enum(IF_EXISTS)
      .default('fail')
      .describe("What to do with an object that exists and is not this batch's."),
    cleanup: z
      .boolean()
      .default(false)
      .describe('Delete each object that the batch made, once its success is recorded.'),
  })
  .describe('Create objects. With targets.resources, the manifests are a template made once for each object.')

export type CreateOptions = z.output<typeof schema>

export const create = defineAction({
  schema,
  selection: 'each',
  waiting: 'optional',
  sample: {
    about: 'Create a ServiceAccount for each ConfigMap.',
    options: { manifests: 'apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: reader-{{name}}\n' },
    selects: 'settings',
    writes: SERVICE_ACCOUNTS,
  },

  command: {
    usage: '-f FILES [--each RESOURCES] [--for CONDITION]',
    summary: 'Create objects, with a cap on those that their controller is working on',
    example: `create -f upgrades/ --max-parallel 10 --for 'jsonpath={.status.currentStatus}=completed'`,
    flags: {
      filename: listFlag({
        short: 'f',
        value: 'PATH',
        complete: 'files',
        describe: 'A file or folder of manifests; - for standard input',
      }),
      recursive: switchFlag({ short: 'R', describe: 'Read subfolders too' }),
      each: EACH_FLAG,
      for: textFlag({
        value: 'CONDITION',
        once: true,
        describe: 'Wait for this: what kubectl wait --for takes, or cel=EXPRESSION',
      }),
      'fail-on': textFlag({ value: 'CONDITION', once: true, describe: 'Fail the target when this holds' }),
      'if-exists': choiceFlag(IF_EXISTS, {
        value: 'WHAT',
        describe: "For an object that is not this batch's (default fail)",
      }),
      cleanup: switchFlag({ describe: 'Delete each object once its success is recorded' }),
    },
    async read(line) {
      expectWords(line, 0)
      const { flags } = line
      const paths = flags.filename?.flatMap((value) => value.split(','))
      if (!paths) throw new InputError('create needs -f with a file, a folder, or - for standard input')
      const { readManifests } = await import('../../text/files.ts')
      const manifests = await readManifests(paths, { recursive: flags.recursive })
      const options = { for: flags.for, failOn: flags['fail-on'], ifExists: flags['if-exists'], cleanup: flags.cleanup }
      return { options, resources: flags.each, manifests, input: manifestsInput(manifests) }
    },
  },

  configure: (options) => ({
    policy: {
      capCounts: options.for ? 'objects' : 'jobs',
      defaultMaxFailures: 0,
      defaultTargetTimeout: '0',
      defaultNamespaces: 'current',
      skipsNothing: false,
      requestsPerTarget: 1,
      changedWord: options.ifExists === 'apply' ? 'applied' : 'created',
    },
    detail: options.for && `and wait for ${options.for}`,
    rights: [
      { verbs: ['create', 'get'] },
      ...(options.for ? [WATCH] : []),
      ...(options.failOn || options.cleanup ? [{ verbs: ['delete'] }] : []),
      ...(options.ifExists === 'apply' ? [{ verbs: ['patch'] }] : []),
    ],
    plan: (scope) => planCreation(scope, options),
    sideEffects: () => ({ workloadChange: () => ({ template: true }), pacingHint: 'Add --for to wait for each.' }),
    executor: { kind: 'worker', start: (batch) => startCreating(options, batch) },
  }),
})
