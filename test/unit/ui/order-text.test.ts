import assert from 'node:assert/strict'
import { suite } from 'uvu'
import { createMetrics } from '../../../src/coordinator/metrics.ts'
import { orderFields } from '../../../src/ui/order-text.ts'
import { sampleBatch } from './samples.ts'

const test = suite('what is shown of waves')
const wave = { name: 'staging', number: 1, total: 3, soakUntil: '2030-01-01T00:00:00Z' }

test('a long list of waves keeps its first and its last, and still adds up', () => {
  const waves = Array.from({ length: 1000 }, (_, index) => ({ name: `w${index}`, firstPage: index, targets: 2 }))
  const [[, , ...lines]] = orderFields(sampleBatch().spec, { waves, groups: [] })

  assert.equal(lines.length, 20)
  assert.deepEqual(lines.slice(-3), ['    2  w17', '1,962  in 981 other waves', '    2  w999'])
})

test('the metrics give the wave and the end of the soak until the batch ends, and no name', async () => {
  const batch = sampleBatch({ name: 'private' })
  batch.metadata.uid = 'u1'
  batch.status.wave = wave
  batch.status.conditions[0].reason = 'Soaking'
  const { registry } = createMetrics(
    () => ({ batches: new Map([['u1', batch]]), ledger: { slots: [] } }),
    () => 50,
  )

  const lines = (await registry.metrics()).split('\n')
  const expected = [
    'concur_batch_wave{uid="u1"} 1',
    'concur_batch_waves{uid="u1"} 3',
    'concur_batch_soak_end_timestamp_seconds{uid="u1"} 1893456000',
    'concur_batches_waiting{reason="Soaking"} 1',
  ]
  assert.deepEqual(
    expected.filter((line) => !lines.includes(line)),
    [],
  )
  assert.doesNotMatch(lines.join(), /private|staging/)
  batch.status.phase = 'Cancelled'
  assert.doesNotMatch(await registry.metrics(), /u1/)
})

test.run()
