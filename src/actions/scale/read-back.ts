import { change } from '../../match/changes.ts'
import { reportsScale, scaleVerdict } from '../../match/rollout.ts'
import { editReadBack } from '../../target/edit-read-back.ts'
import type { ReadBack } from '../../target/read-back.ts'
import { whileItExists } from '../../target/status-checks.ts'
import { fieldAt } from '../../text/json.ts'

export function scaleReadBack(replicas: number): ReadBack {
  return editReadBack({
    subresource: 'scale',
    propose: (live) => [change(['spec', 'replicas'], fieldAt(live, 'spec', 'replicas'), replicas)],
    expect: (_live, { target }) => ({
      progress: reportsScale(target.resource)
        ? whileItExists(target, (workload) => scaleVerdict(target.resource.kind, workload, replicas))
        : undefined,
    }),
  })
}
