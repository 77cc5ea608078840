import { ACTIONS } from '../../actions/registry.ts'
import { findBatch } from '../../client/find.ts'
import { requireSameCluster } from '../../client/in-process.ts'
import { readFlags } from '../../text/flags.ts'
import { InputError } from '../../text/input-error.ts'
import { runAction } from '../action.ts'
import { locate } from '../connection.ts'
import type { Invocation } from '../invocation.ts'
/** Runs any action's command, from its definition. */
export async function run(invocation: Invocation): Promise<number> {
  const { command: name, words, rest, flags } = invocation
  const definition = ACTIONS[name]
  if (!definition) throw new InputError(`unknown command ${name}`)
  let located: Awaited<ReturnType<typeof locate>> | undefined
  const { options, ...request } = await definition.command.read({
    command: name,
    words,
    rest,
    flags: readFlags(definition.command.flags, flags.given()),
    unattended: flags.switch('yes') ?? false,
    async findBatch(batchName) {
      located = await locate(invocation)
      const { session, namespace } = located
      const batch = await findBatch(session, namespace, batchName)
      if (session.inProcess) await requireSameCluster(session.kube, batch)
      return { batch, store: session.store }
    },
  })
  return runAction(
    invocation,
    { ...request, action: { [name]: options }, selects: definition.selection !== 'batch' },
    located,
  )
}
