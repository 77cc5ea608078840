import { watch } from '../../support/watch.ts'

/**
 * The milliseconds from each object's end until its slot has the next page, and until the next object exists, by
 * watches of our own. A slot has a page once the status names a Job for it.
 */
export async function watchRefills(batch, operations, cap) {
  const [ended, created, handed] = [new Map(), new Map(), new Map()]
  const note = (moments, key) => moments.has(key) || moments.set(key, performance.now())
  await watch(operations.path(), (_, { metadata, status }) => {
    note(created, metadata.uid)
    if (status?.currentStatus === 'completed') note(ended, metadata.uid)
  })
  await watch('/apis/concur.dev/v1alpha1/namespaces/concur/batches', (_, { metadata, status }) => {
    if (metadata.name !== batch) return
    for (const { page, job } of status?.work?.tasks ?? []) if (job) note(handed, page)
  })
  const sinceEnd = (moments) => [...moments.values()].slice(cap).map((at, index) => at - [...ended.values()][index])
  return () => ({ toPage: sinceEnd(handed), toObject: sinceEnd(created) })
}
