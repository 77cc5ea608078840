import { isType, SECRETS } from '../../api/resources.ts'
import type { Change } from '../../diff/changes.ts'
import { withStringDataEncoded } from '../../diff/secret-data.ts'
import type { LiveObject } from '../../handling/context.ts'
import { applyEdit } from '../../handling/edit.ts'
import { editReadBack } from '../../handling/edit-read-back.ts'
import type { Handler } from '../../handling/handler.ts'
import type { Target } from '../../records/plan.ts'
import { requestedChanges } from './changes.ts'
import { compileJq } from './filter.ts'
import { listStrings } from './messages.ts'
import type { Program } from './program.ts'

export async function startEditing(program: Program, subresource: string | undefined): Promise<Handler> {
  const filter = await compileJq(program)
  const sent = { fragments: listStrings(program.filter), secrets: Object.values(program.args) }

  async function propose(live: LiveObject, target: Target, { signal }: { signal: AbortSignal }): Promise<Change[]> {
    const isSecret = isType(target.resource, SECRETS)
    const result = await filter(live, { isSecret, signal })
    return requestedChanges(live, isSecret ? withStringDataEncoded(result) : result)
  }

  return {
    recordsIntents: true,
    readBack: () => editReadBack({ subresource, propose }),
    inputValues: () => sent,
    apply: (target, context) =>
      applyEdit(target, context, {
        subresource,
        strict: true,
        propose: (live) => propose(live, target, context),
      }),
  }
}
