import { openScope } from '../support/cleanup.ts'
import { createConfigMaps, noise } from '../support/large-objects.ts'
import { inCluster, inProcess } from '../support/modes.ts'
import { batchName } from '../support/plugin.ts'
import { peaksOf } from './support/batch-peaks.ts'
import { atMost, number } from './support/figures.ts'

const MAX_MIB = 200

export default async function ({ smoke }) {
  const [listed, edited] = smoke ? [10, 3] : [500, 100]
  const figures = []
  const measure = async (what, mode, args, name?) => {
    for (const [program, peak] of Object.entries(await peaksOf(mode, args, name))) {
      if (peak) figures.push(atMost(`Peak memory of the ${program}, ${what}`, [peak], MAX_MIB, ' MiB'))
    }
  }
  const close = openScope()
  try {
    // The small ones come first, so that the list's limit has grown by the time that it meets the others.
    const mixed = await createConfigMaps(2 * listed, (index) =>
      index < listed ? {} : { annotations: { note: noise(200_000) } },
    )
    const plan = ['label', ...mixed.selection, 'seen=yes', '--dry-run=client']
    const planning = `planning ${number(listed)} objects of 200 kB`
    await measure(planning, inProcess(), plan)
    await measure(`${planning} with --where`, inProcess(), [...plan, '--where', '!has(object.data)'])

    const large = await createConfigMaps(edited, () => ({ data: { value: noise(800_000) } }))
    const patch = ['patch', ...large.selection, '-p', '{"data":{"value":"small"}}', '--max-parallel', '1']
    const objects = `${number(edited)} objects of 800 kB`
    await measure(`a dry run on ${objects}`, inProcess(), [...patch, '--dry-run=server'])
    for (const [where, mode] of Object.entries({ 'in process': inProcess(), 'in the cluster': inCluster() })) {
      const name = batchName()
      const undo = ['undo', name, '--max-parallel', '1']
      await measure(`patching ${objects} ${where}`, mode, patch, name)
      await measure(`a dry run of their undo ${where}`, mode, [...undo, '--dry-run=server'])
      await measure(`undoing them ${where}`, mode, undo)
    }
    return figures
  } finally {
    await close()
  }
}
