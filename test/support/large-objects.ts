import { randomBytes } from 'node:crypto'
import { api } from './api.ts'
import { createNamespace, times } from './objects.ts'

/** Text that hardly compresses, so that records of it are as large as they can be. */
export const noise = (bytes: number): string => randomBytes((bytes * 3) / 4).toString('base64')

/** ConfigMaps labelled `target`, in this order, in a new namespace. */
export async function createConfigMaps(
  count: number,
  shape: (index: number) => { annotations?: object; data?: object },
) {
  const namespace = await createNamespace('large')
  const path = `/api/v1/namespaces/${namespace}/configmaps`
  const nameAt = (index: number): string => `map-${String(index).padStart(6, '0')}`
  await times(count, async (index) => {
    const { annotations, data } = shape(index)
    await api.create(path, { metadata: { name: nameAt(index), labels: { target: 'yes' }, annotations }, data })
  })
  return {
    namespace,
    pathAt: (index: number) => `${path}/${nameAt(index)}`,
    list: () => api.list(path, 'target'),
    selection: ['cm', '-n', namespace, '-l', 'target'],
    get: (index: number) => api.get(`${path}/${nameAt(index)}`),
  }
}
