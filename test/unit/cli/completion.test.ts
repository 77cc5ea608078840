import fc from 'fast-check'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { COMMANDS } from '../../../src/cli/catalog.ts'
import { listCandidates } from '../../../src/cli/completion/candidates.ts'
import { findCursor } from '../../../src/cli/completion/cursor.ts'

async function completion(typed) {
  const cursor = findCursor(typed, COMMANDS)
  const lookUp = async (what) => ['a', 'b'].map((letter) => `${what.objectsOf ?? what}-${letter}`)
  return cursor ? listCandidates(cursor, COMMANDS, lookUp) : []
}

const CASES = {
  res: ['resume', 'restart'],
  '--context prod unin': ['uninstall'],
  'help mig': ['migrate'],
  'nonsense ': [],
  'scale --repl': ['--replicas'],
  'list --max': [],
  'label ': ['resources-a', 'resources-b'],
  'label resources-a,': ['resources-a,resources-b'],
  'label -A -nfoo --all resources-b': ['resources-b'],
  'label pods ': ['pods-a', 'pods-b'],
  'delete pods pods-a ': ['pods-b'],
  'restart sts/sts-a sts/': ['sts/sts-b'],
  'restart sts/sts-a ': [],
  'label pods a=b ': [],
  'create --each pvc/': ['pvc/pvc-a', 'pvc/pvc-b'],
  'label --dry-run resources-a': ['resources-a'],
  'label --dry-run=s': ['server'],
  'list -o ': ['json', 'yaml', 'name'],
  'list -o=j': ['json'],
  'delete --exclude-namespace ': ['namespaces-a', 'namespaces-b'],
  'migrate --group ': ['groups-a', 'groups-b'],
  'create --each resources-a': ['resources-a'],
  'restart --waves ': ['keys-a', 'keys-b'],
  'label -l ': [],
  'status ': ['batches-a', 'batches-b'],
  'status batches-a ': [],
  'remove batches-a ': ['batches-b'],
  'run --image x -- --im': [],
  'list --context ': ['contexts-a', 'contexts-b'],
}

for (const [line, expected] of Object.entries(CASES)) {
  test(`completes "${line}"`, async () => {
    const candidates = await completion(line.split(' '))
    assert.equal(candidates.map(({ word }) => word).sort(), expected.toSorted())
  })
}

test('leaves file names to the shell', async () => {
  for (const line of ['create -f up', 'patch --patch-file ', 'list --kubeconfig ', 'install --pod-settings '])
    assert.equal(await completion(line.split(' ')), 'files', line)
})

test('keeps the flags that choose the cluster and the namespace', () => {
  const { given } = findCursor(['--context=prod', 'status', '-n', 'team', '--in-process', ''], COMMANDS)
  assert.equal(given, { context: ['prod'], namespace: ['team'], 'in-process': ['true'] })
})

test('answers any line', () => {
  const words = fc.oneof(fc.string(), fc.constantFrom('label', 'status', '-n', '--', '-', '--constructor', '-o=', ''))
  const property = fc.asyncProperty(fc.array(words), async (typed) => Array.isArray(await completion(typed)))
  return fc.assert(property, { seed: 1 })
})

test.run()
