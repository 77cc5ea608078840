import { expectWords } from '../../actions/command.ts'
import { checkCluster, type Finding } from '../../client/check.ts'
import { checkDnsLabel } from '../../text/names.ts'
import { writeLines } from '../../ui/terminal.ts'
import { sessionOf } from '../connection.ts'
import { EXIT } from '../exit.ts'
import { withConnection } from '../hints.ts'
import type { Invocation } from '../invocation.ts'
import { printResult } from '../output.ts'
import { podSettingsOf } from '../wish.ts'

const TRIAL_TIMEOUT_MS = 120_000

export async function run(invocation: Invocation): Promise<number> {
  expectWords(invocation, 0)
  const { flags, streams } = invocation
  const namespace = flags.text('batch-namespace') ?? flags.text('namespace')
  if (namespace) checkDnsLabel(namespace, '--namespace')
  const timeoutMs = flags.milliseconds('timeout') || TRIAL_TIMEOUT_MS
  const podSettings = await podSettingsOf(flags)
  const session = await sessionOf(invocation)
  const signal = invocation.catchInterrupt()

  const findings: Finding[] = []
  for await (const finding of checkCluster(session, { namespace, podSettings, timeoutMs, signal })) {
    if (signal.aborted) break
    findings.push(finding)
    writeLines(
      flags.text('output') ? streams.stderr : streams.stdout,
      linesOf(finding).map((line) => withConnection(line, flags)),
    )
  }
  if (signal.aborted) return EXIT.interrupted
  printResult(invocation, { document: findings, names: [], lines: [] })
  return findings.some(({ result }) => result === 'failed') ? EXIT.cannotStart : EXIT.ok
}

function linesOf({ check, result, message, hint }: Finding): string[] {
  const heading = result.padEnd(9) + check.padEnd(14)
  return [...message.split('\n'), ...(hint ? [hint] : [])].map((line, index) =>
    ((index ? ' '.repeat(heading.length) : heading) + line).trimEnd(),
  )
}
