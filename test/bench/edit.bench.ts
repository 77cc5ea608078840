import assert from 'node:assert/strict'
import { createConfigMaps, noise } from '../support/large-objects.ts'
import { inCluster, inProcess } from '../support/modes.ts'
import { peaksOf } from './support/batch-peaks.ts'
import { atLeast, atMost, figure, number, ratios, rounds, seconds } from './support/figures.ts'

const MIN_SPEED = 0.7
const MAX_MIB = 200

/** `edit` against `patch`, from command to exit, with no limit on the rate. Each changes one key of every object. */
async function compare(what, mode, maps, count, smoke) {
  const [edits, patches, peaks] = [[], [], []]
  const last = async () => Number((await maps.get(count - 1)).data.n)
  const edit = ['edit', ...maps.selection, '--qps', '0', '--jq', '.data.n |= (tonumber * 2 | tostring)']
  const patch = ['patch', ...maps.selection, '--qps', '0', '-p', '{"data":{"n":"3"}}']
  for (let round = 0; round < rounds(smoke); round++) {
    patches.push(count / (await seconds(() => peaksOf(mode, patch))))
    assert.equal(await last(), 3)
    edits.push(count / (await seconds(async () => peaks.push(await peaksOf(mode, edit)))))
    assert.equal(await last(), 6)
  }
  const largest = peaks.map(({ plugin, worker }) => Math.max(plugin, worker))
  return [
    figure(`patch, ${what}`, patches, ' objects/s'),
    figure(`edit, ${what}`, edits, ' objects/s'),
    atLeast(`edit against patch, ${what}`, ratios(edits, patches), MIN_SPEED, ' x'),
    atMost(`Peak memory of edit's largest process, ${what}`, largest, MAX_MIB, ' MiB'),
  ]
}

export default async function ({ smoke }) {
  const figures = []
  for (const { count, bytes } of [
    { count: smoke ? 20 : 4000, bytes: 1000 },
    { count: smoke ? 3 : 60, bytes: 800_000 },
  ]) {
    const maps = await createConfigMaps(count, () => ({ data: { n: '1', value: noise(bytes) } }))
    for (const [where, mode] of Object.entries({ 'in process': inProcess(), 'in the cluster': inCluster() })) {
      const what = `${number(count)} objects of ${bytes / 1000} kB ${where}`
      figures.push(...(await compare(what, mode, maps, count, smoke)))
    }
  }
  return figures
}
