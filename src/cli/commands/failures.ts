import type { Failure } from '../../api/causes.ts'
import { safeLine } from '../../text/safe.ts'
import { writeLines, writePaced } from '../../ui/terminal.ts'
import { defineCommand, TAKES_BATCH } from '../command.ts'
import { findNamedBatch } from '../connection.ts'
import { EXIT } from '../exit.ts'
import { LOCATION_FLAGS, OUTPUT } from '../flags.ts'
import { toJson, toYamlStream } from '../output.ts'

export const failures = defineCommand({
  name: 'failures',
  ...TAKES_BATCH,
  summary: 'List every target that failed, and why',
  flags: { output: OUTPUT, ...LOCATION_FLAGS },
  async run(invocation, { output }) {
    const { readExplainedFailures } = await import('../../client/batches/last-lines.ts')
    const { session, batch } = await findNamedBatch(invocation)
    const { stdout, stderr } = invocation.streams
    const format: Format = FORMATS[output ?? 'table']
    let count = 0
    for await (const failure of readExplainedFailures(session, batch)) {
      if (stdout.errored) break
      await writePaced(stdout, await format.row(failure, count++ === 0))
    }
    if (count) stdout.write(format.end)
    else if (format.empty) stdout.write(format.empty)
    else writeLines(stderr, [`No target of batch ${batch.metadata.name} has failed.`])
    return EXIT.ok
  },
})

/** Failures are written row by row, since there may be a million. */
interface Format {
  row(failure: Failure, first: boolean): string | Promise<string>
  end: string
  empty?: string
}

const COLUMNS = [24, 20, 32, 18]

function tableRow(cells: string[]): string {
  return `${cells.map((cell, index) => safeLine(cell).padEnd(COLUMNS[index] ?? 0)).join('  ')}\n`
}

const FORMATS = {
  json: { row: (failure, first) => `${first ? '[' : ','}\n  ${toJson(failure, 0)}`, end: '\n]\n', empty: '[]\n' },
  yaml: { row: (failure) => toYamlStream([[failure]]), end: '', empty: '[]\n' },
  name: { row: ({ resource, name }) => `${safeLine(`${resource}/${name}`)}\n`, end: '' },
  table: {
    row: ({ resource, namespace, name, reason, message }, first) =>
      (first ? tableRow(['RESOURCE', 'NAMESPACE', 'NAME', 'REASON', 'MESSAGE']) : '') +
      tableRow([resource, namespace || '-', name, reason, message]),
    end: '',
  },
} satisfies Record<string, Format>
