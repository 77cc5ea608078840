import type { Mode } from '../support/modes.ts'
import type { Json } from '../support/process.ts'

/** What `list` and `failures` say of these batches, by name. A later build must say the same. */
export async function readReported(mode: Mode, names: string[]): Promise<Record<string, Json>> {
  const reported: Record<string, Json> = {}
  for (const { metadata, status } of (await mode.run(['list', '-o', 'json'])).json.items) {
    if (!names.includes(metadata.name)) continue
    const { total, changed, unchanged, skipped, gone, failed, pending } = status.targets
    const failures = failed ? (await mode.run(['failures', metadata.name, '-o', 'json'])).json : []
    reported[metadata.name] = {
      phase: status.phase,
      targets: { total, changed, unchanged, skipped, gone, failed, pending },
      failures: failures.map(({ name, reason }: Json) => `${name}: ${reason}`).sort(),
    }
  }
  return reported
}
