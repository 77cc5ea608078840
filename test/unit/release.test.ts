import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { parse } from 'yaml'
import { root } from '../../hack/lib/files.ts'
import { krewManifest } from '../../hack/release/krew.ts'
import { NOBODY, NODE } from '../../src/api/pod.ts'
import { RELEASE } from '../../src/api/release.ts'
import { DEFAULT_SETTINGS, nextSettings } from '../../src/install/objects.ts'

const archives = ['linux', 'darwin'].map((system) => ({ system, name: `${system}.tar.gz`, sha256: `sum-${system}` }))
const release = { version: '1.2.3', repository: 'https://example.com/team/concur', folder: '/out', archives }

test("the krew manifest points at the repository's release", () => {
  const { spec } = parse(krewManifest(release))
  assert.equal([spec.version, spec.homepage], ['v1.2.3', release.repository])
  assert.equal(spec.platforms[1], {
    selector: { matchLabels: { os: 'darwin' } },
    bin: 'kubectl-concur',
    uri: 'https://example.com/team/concur/releases/download/v1.2.3/darwin.tar.gz',
    sha256: 'sum-darwin',
  })
})

test('the krew manifest invents no address or checksum', () => {
  const { spec } = parse(krewManifest({ ...release, repository: '' }))
  assert.equal([spec.homepage, spec.platforms[0].uri], [undefined, 'file:///out/linux.tar.gz'])
  assert.throws(() => krewManifest({ ...release, archives: [] }), /no archive/)
})

test("the Dockerfile has the pods' user and entrypoint", () => {
  const lines = readFileSync(join(root, 'Dockerfile'), 'utf8').split('\n')
  assert.ok(lines.includes(`USER ${NOBODY}`))
  assert.ok(lines.includes(`ENTRYPOINT ["${NODE}"]`))
})

test('an upgrade moves a release tag on, and keeps every other setting', () => {
  const installed = {
    ...DEFAULT_SETTINGS,
    release: '0.0.1',
    maxRunningJobs: 7,
    coordinatorPodSettings: { priorityClassName: 'high' },
  }
  const upgraded = (image) => nextSettings({ ...installed, image })
  assert.equal(upgraded('example.com:5000/concur:v0.0.1'), {
    ...installed,
    release: RELEASE,
    image: `example.com:5000/concur:v${RELEASE}`,
  })
  assert.is(upgraded('example.com/concur:pinned').image, 'example.com/concur:pinned')
})

test.run()
