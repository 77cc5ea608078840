import { lastRestart, mustBecomeReady, type PodProblem, RESTARTED_AT, worstProblem } from '../match/pods.ts'
import { isObserved, rolloutVerdict, scaleVerdict, type Verdict } from '../match/rollout.ts'
import type { Identity } from '../records/plan.ts'
import type { LiveObject, Pods, StatusCheck } from './context.ts'
import { whileItExists } from './status-checks.ts'

export function untilRestarted(target: Identity, restartedAt: string, failFast = false): StatusCheck {
  const { kind } = target.resource
  return whileItExists(target, (workload, pods) => {
    const present = lastRestart(workload)
    if (present !== restartedAt) {
      const message = `something else ${present ? 'changed' : 'removed'} ${RESTARTED_AT} during the rollout, so pods may not have been replaced`
      return { state: 'failed', reason: 'Reverted', message, inProgress: true }
    }
    return withPodProblem(rolloutVerdict(kind, workload), findBlockingProblem(kind, workload, pods), failFast)
  })
}

export function untilScaled(
  target: Identity,
  { replicas, scalesUp, failFast = false }: { replicas: number; scalesUp: boolean; failFast?: boolean },
): StatusCheck {
  const { kind } = target.resource
  return whileItExists(target, (workload, pods) => {
    const verdict = scaleVerdict(kind, workload, replicas)
    if (pods === 'forbidden' || verdict.reason === 'ReplicasChanged') return verdict
    if (verdict.state === 'done') {
      // The workload's status stops counting a pod when its deletion begins, not when it has stopped.
      if (scalesUp || (pods && pods.length <= replicas)) return verdict
      if (!pods) return { state: 'progressing', message: 'its pods have not been listed yet' }
      const name = (pods.find(({ terminating }) => terminating) ?? pods[0])?.name
      const problem: PodProblem = { reason: 'Terminating', message: `pod ${name} has yet to stop`, severity: 'normal' }
      return withPodProblem({ state: 'progressing', message: verdict.message }, problem, false)
    }
    const problem = findBlockingProblem(kind, workload, pods)
    // Scaling down may be about to remove the very pod that is broken.
    const hasSurplus = (pods ?? []).filter(({ terminating }) => !terminating).length > replicas
    return withPodProblem(verdict, problem && hasSurplus ? { ...problem, severity: 'normal' } : problem, failFast)
  })
}

function findBlockingProblem(kind: string, workload: LiveObject, pods: Pods): PodProblem | undefined {
  if (!Array.isArray(pods) || !isObserved(workload)) return undefined
  return worstProblem(
    pods.map((pod) => (pod.problem && mustBecomeReady(kind, workload, pod) ? pod.problem : undefined)),
  )
}

function withPodProblem(verdict: Verdict, problem: PodProblem | undefined, failFast: boolean): Verdict {
  if (!problem || verdict.state === 'done') return verdict
  const { reason, message, severity } = problem
  if (severity === 'fatal' || (failFast && severity === 'failFast'))
    return { state: 'failed', reason, message, inProgress: true }
  if (verdict.state === 'progressing') return { ...verdict, message, problem }
  // A Deployment's controller goes on trying after its progress deadline, so a broken pod may yet recover.
  return { ...verdict, message: `${verdict.message}; ${message}`, inProgress: severity !== 'normal' }
}
