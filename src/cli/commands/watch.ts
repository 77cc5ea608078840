import { type Command, defineCommand, TAKES_BATCH } from '../command.ts'
import { findNamedBatch } from '../connection.ts'
import { ATTACH_FLAGS, LOCATION_FLAGS } from '../flags.ts'

export const watch = defineFollowing('watch', 'Follow a batch live, and exit with its result', { live: true })
export const wait = defineFollowing('wait', 'Wait for a batch, and exit with its result', { live: false })

function defineFollowing(name: string, summary: string, { live }: { live: boolean }): Command {
  return defineCommand({
    name,
    ...TAKES_BATCH,
    summary,
    flags: { ...ATTACH_FLAGS, ...LOCATION_FLAGS },
    async run(invocation) {
      const { steerAndAttach } = await import('../attach.ts')
      invocation.flags.plain ||= !live
      const found = await findNamedBatch(invocation)
      if (found.session.traits.detachable) return steerAndAttach(invocation, found)
      return (await import('../follow-process.ts')).followOtherProcess(invocation, found)
    },
  })
}
