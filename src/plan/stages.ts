import type { BatchSpec } from '../api/spec.ts'
import { unpackPart } from '../records/plan.ts'
import { PlanBuilder } from './builder.ts'

/** The same targets, with each stage after the lower ones. Within a stage their order stays. */
export function sortByStage(listed: PlanBuilder, spec: BatchSpec, secretValues?: boolean): PlanBuilder {
  if (listed.stages.size < 2) return listed
  listed.closePart()
  const sorted = new PlanBuilder(spec, secretValues)
  for (const stage of [...listed.stages].sort((a, b) => a - b)) {
    for (const part of listed.parts) {
      for (const target of unpackPart(listed, part)) if ((target.stage ?? 0) === stage) sorted.add(target)
    }
  }
  return sorted
}
