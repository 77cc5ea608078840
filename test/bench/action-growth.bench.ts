import assert from 'node:assert/strict'
import { openScope } from '../support/cleanup.ts'
import { createConfigMaps, noise } from '../support/large-objects.ts'
import { inProcess } from '../support/modes.ts'
import { batchName } from '../support/plugin.ts'
import { peaksOf } from './support/batch-peaks.ts'
import { atMost, figure, number, seconds } from './support/figures.ts'

/** Once for each size, in process: the milliseconds for each object, and the peak memory, of each step. */
async function measure(count) {
  const close = openScope()
  try {
    const maps = await createConfigMaps(count, () => ({ data: { value: noise(1000) } }))
    const [mode, patched] = [inProcess(), batchName()]
    const steps = {
      label: [['label', ...maps.selection, 'team=a']],
      patch: [['patch', ...maps.selection, '--type', 'merge', '-p', '{"data":{"n":"1"}}'], patched],
      undo: [['undo', patched]],
      'delete --backup': [['delete', ...maps.selection, '--backup']],
    }
    const seen = {}
    for (const [step, [args, name]] of Object.entries(steps)) {
      let memory = 0
      const took = await seconds(async () => {
        memory = (await peaksOf(mode, [...args, '--qps', '0'], name)).plugin
      })
      seen[step] = { milliseconds: (took * 1000) / count, memory }
      console.error(`${step} of ${count}: ${number(took)} s, ${number(memory)} MiB`)
    }
    assert.equal((await maps.list()).length, 0)
    return seen
  } finally {
    await close()
  }
}

export default async function ({ smoke }) {
  const [few, many] = smoke ? [40, 200] : [10_000, Number(process.env.BENCH_OBJECTS ?? 100_000)]
  const [small, large] = [await measure(few), await measure(many)]
  const against = `against ${number(few)}`
  return Object.entries(large).flatMap(([step, { milliseconds, memory }]) => [
    figure(`${step} of ${number(many)} objects: time for each`, [milliseconds], ' ms'),
    atMost(`That, ${against}`, [milliseconds / small[step].milliseconds], 1.1, ' x'),
    figure(`${step} of ${number(many)} objects: peak memory`, [memory], ' MiB'),
    atMost(`That, ${against}`, [memory / small[step].memory], 1.3, ' x'),
  ])
}
