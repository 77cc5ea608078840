import assert from 'node:assert/strict'
import { join } from 'node:path'
import { api } from '../support/api.ts'
import { createTargets, namesMatching } from '../support/config-maps.ts'
import { inBothModes, inProcess } from '../support/modes.ts'
import { tempDir } from '../support/names.ts'
import { createNamespace } from '../support/objects.ts'
import { awaitBatch, batchName, batchPath } from '../support/plugin.ts'
import { suite } from '../support/suite.ts'

const test = suite('a repeated command')

async function withTargets(): Promise<{ namespace: string; label: string[] }> {
  const namespace = await createNamespace()
  await createTargets(namespace, 3)
  return { namespace, label: ['label', 'cm', '-n', namespace, '-l', 'target', 'a=b'] }
}

test('gets the result of an ended batch only while its change holds, also through a saved plan', () =>
  inBothModes(async (mode) => {
    const { namespace, label } = await withTargets()
    const [name, file] = [batchName(), join(tempDir(), 'label.plan')]
    await mode.run([...label, '--name', name, '--save-plan', file])
    assert.equal((await mode.run(['start', file, '--yes'])).code, 0)
    const intact = await mode.act(label, name)
    assert.equal(intact.code, 0, intact.output)

    for (const target of ['target-0', 'target-2'])
      await api.patch(`/api/v1/namespaces/${namespace}/configmaps/${target}`, { metadata: { labels: { a: null } } })

    for (const { code, output } of [await mode.act(label, name), await mode.run(['start', file, '--yes'])]) {
      assert.equal(code, 2, output)
      assert.match(output, /2 of 3 targets have since lost the change, such as configmaps \S+\/target-0/)
    }
    assert.deepEqual(await namesMatching(namespace, 'a=b'), ['target-1'])
  }))

test('says when a batch ran whose effect cannot be read back', async () => {
  const [mode, { namespace }] = [inProcess(), await withTargets()]
  const rewrite = () => mode.act(['rewrite', 'cm', '-n', namespace, '-l', 'target'], 'rewrite')
  const { completionTime } = (await rewrite()).json.status
  const { code, stderr } = await rewrite()

  assert.equal(code, 0, stderr)
  assert.match(stderr, /cannot be read back/)
  assert.ok(stderr.includes(`ended at ${completionTime}`), stderr)
})

test('refuses flags that an unfinished batch lacks, and lets through those that it was approved with', () =>
  inBothModes(async (mode) => {
    const { namespace, label } = await withTargets()
    const name = batchName()
    const repeat = (...more: string[]) => mode.act([...label, '--canary', '1', '--qps', '90', ...more], name)
    assert.equal((await repeat()).code, 5)

    const refused = await repeat('--max-targets=2', '--target-timeout=1m', '--concurrency=1', '--max-parallel=1')
    assert.equal(refused.code, 2, refused.output)
    assert.match(refused.stderr, /cannot change its --concurrency, --max-parallel, --max-targets, --target-timeout/)

    await mode.run(['set', name, '--qps', '10'])
    const attached = await repeat('--concurrency=8')
    assert.deepEqual([attached.code, attached.json.spec.qps], [5, 10], attached.output)
    assert.match(attached.stderr, /Changed since it was approved: --qps 90 → 10/)
    assert.equal((await namesMatching(namespace, 'a=b')).length, 1)
  }))

test('status shows what has been changed since a plan was approved, and when', () =>
  inBothModes(async (mode) => {
    const { label } = await withTargets()
    const [name, file] = [batchName(), join(tempDir(), 'label.plan')]
    const status = async (): Promise<string> => (await mode.run(['status', name])).stdout
    await mode.run([
      ...label,
      '--name',
      name,
      '--canary',
      '1',
      '--window',
      'Mon-Sun 00:00-24:00 UTC',
      '--save-plan',
      file,
    ])
    const started = await mode.run(['start', file, '--yes'])
    assert.equal(started.code, 5, started.output)
    assert.doesNotMatch(await status(), /Changed/)

    const before = Date.now() - 1000
    await mode.run(['set', name, '--window', 'Sat 01:00-02:00 UTC'])
    const isInCluster = Boolean(await api.find(batchPath(name)))
    if (isInCluster) {
      await api.patch(batchPath(name), { spec: { maxParallel: 9 } })
      await awaitBatch(name, ({ metadata, status }) => status.observedGeneration === metadata.generation)
    }
    const shown = await status()

    const [, at = ''] = /--window Mon-Sun 00:00-24:00 UTC → Sat 01:00-02:00 UTC, at (\S+)/.exec(shown) ?? []
    assert.ok(before <= Date.parse(at) && Date.parse(at) <= Date.now(), shown)
    if (isInCluster) assert.match(shown, /--max-parallel 4 → 9, at \d/)
  }))

test.run()
