import { isType, SECRETS } from '../../api/resources.ts'
import { withStringDataEncoded } from '../../match/secret-data.ts'
import type { Handler } from '../../target/context.ts'
import { applyEdit } from '../../target/edit.ts'
import { requestedChanges } from './changes.ts'
import { compileJq } from './filter.ts'
import { secretValues } from './messages.ts'
import type { Program } from './program.ts'

export async function startEditing(program: Program, subresource: string | undefined): Promise<Handler> {
  const filter = await compileJq(program)
  const hidden = secretValues(program)
  return {
    recordsIntents: true,
    inputValues: () => hidden,
    apply: (target, context) =>
      applyEdit(target, context, {
        subresource,
        strict: true,
        async propose(live) {
          const isSecret = isType(target.resource, SECRETS)
          const result = await filter(live, { isSecret, signal: context.signal })
          return requestedChanges(live, isSecret ? withStringDataEncoded(result) : result)
        },
      }),
  }
}
