import { BATCHES } from '../api/batch.ts'
import { COORDINATOR, SYSTEM_NAMESPACE } from '../api/names.ts'
import { rule } from '../api/rbac.ts'
import { RELEASE } from '../api/release.ts'
import { ignoring } from '../api/requests.ts'
import {
  CLUSTER_ROLE_BINDINGS,
  CLUSTER_ROLES,
  CONFIG_MAPS,
  JOBS,
  ROLE_BINDINGS,
  ROLES,
  SECRETS,
  SERVICE_ACCOUNTS,
} from '../api/resources.ts'
import type { Kube } from '../kube/client.ts'
import { isForbidden } from '../kube/errors.ts'
import { plural } from '../text/count.ts'
import { defaultBatchNamespace, missingRights } from './access.ts'
import { readSettings, whoAmI } from './cluster-info.ts'
import { awaitSteadyLeader, findCrashLoop } from './coordinator-health.ts'
import { StartError } from './errors.ts'
import { coordinatorTrouble } from './installation.ts'
import { requireInstalled, type Session } from './session.ts'
import type { SmokeTest } from './smoke-test.ts'
import { runSmokeTest } from './smoke-test.ts'
import { OLDEST_MINOR, readKubernetes } from './versions.ts'

export interface Finding {
  check: string
  result: 'ok' | 'warning' | 'failed' | 'skipped'
  message: string
  hint?: string
}

type Verdict = Omit<Finding, 'check'>
type Options = Omit<SmokeTest, 'image' | 'namespace'> & { namespace?: string }

const INSTALL = 'Run "kubectl concur install".'
const SEE_LOGS = `See "kubectl -n ${SYSTEM_NAMESPACE} logs --previous -l app.kubernetes.io/name=${COORDINATOR}".`
const ok = (message: string): Verdict => ({ result: 'ok', message })

/** Each check needs those before it, so after a failure the rest are skipped. */
export async function* checkCluster(session: Session, options: Options): AsyncGenerator<Finding> {
  const { kube } = session
  const namespace = async (): Promise<string> =>
    options.namespace ?? (await defaultBatchNamespace(kube, 'create', kube.namespace))
  const checks: Record<string, () => Promise<Verdict>> = {
    connection: async () => ok(`${kube.context} at ${kube.server}, as ${await whoAmI(kube)}`),
    kubernetes: () => checkKubernetes(kube),
    installation: () => checkInstallation(session),
    coordinator: () => checkCoordinator(kube),
    rights: async () => checkRights(kube, await namespace()),
    job: async () => checkJob(session, { ...options, namespace: await namespace() }),
  }
  let failed = false
  for (const [check, judge] of Object.entries(checks)) {
    if (options.signal.aborted) return
    const verdict: Verdict = failed ? { result: 'skipped', message: '' } : await judge().catch(failure)
    failed ||= verdict.result === 'failed'
    yield { check, ...verdict }
  }
}

function failure({ message, hint }: Error & { hint?: string }): Verdict {
  return { result: 'failed', message, hint }
}

async function checkKubernetes(kube: Kube): Promise<Verdict> {
  const { version, supported } = await readKubernetes(kube)
  if (supported) return ok(version)
  throw new StartError(
    `${version}, and the coordinator needs 1.${OLDEST_MINOR} or later`,
    'Batches can still run with --in-process.',
  )
}

async function checkInstallation(session: Session): Promise<Verdict> {
  await requireInstalled(session)
  const settings = await readSettings(session.kube)
  if (!settings) throw new StartError(`the settings in ${SYSTEM_NAMESPACE} are missing or cannot be read`, INSTALL)
  return ok(`image ${settings.image}, at most ${plural(settings.maxRunningJobs, 'Job')} at once`)
}

async function checkCoordinator(kube: Kube): Promise<Verdict> {
  const { alive, steady, release } = await awaitSteadyLeader(kube)
  // Most users may not read the coordinator's pods.
  const { crash, everyReplica } = (await findCrashLoop(kube).catch(ignoring(isForbidden))) ?? {}
  if (crash && (everyReplica || !alive || !steady)) throw new StartError(`it keeps crashing: ${crash}`, SEE_LOGS)
  if (alive && !steady) throw new StartError('no replica keeps the lead: it may be crashing', SEE_LOGS)
  if (!alive) {
    const trouble = await coordinatorTrouble(kube).catch(() => undefined)
    throw new StartError(
      `none is running${trouble ? `: ${trouble}` : ''}`,
      `See "kubectl -n ${SYSTEM_NAMESPACE} describe deployment ${COORDINATOR}".`,
    )
  }
  if (crash) return { result: 'warning', message: `one replica keeps crashing: ${crash}`, hint: SEE_LOGS }
  if (release === RELEASE) return ok(`version ${release}, as this plugin`)
  return { result: 'warning', message: `version ${release}, and this plugin is ${RELEASE}`, hint: INSTALL }
}

async function checkRights(kube: Kube, namespace: string): Promise<Verdict> {
  const creating = (types: (typeof JOBS)[], namespaces?: string[]): Promise<string[]> =>
    missingRights(
      kube,
      types.map((type) => ({ rule: rule(type, ['create']), namespaces })),
    )
  const [onBatches, toSubmit, toGrant, toReachOut] = await Promise.all([
    missingRights(kube, [
      { rule: rule(BATCHES, ['create', 'get', 'list', 'watch', 'patch', 'delete']), namespaces: [namespace] },
    ]),
    creating([JOBS, CONFIG_MAPS, SECRETS, SERVICE_ACCOUNTS], [namespace]),
    creating([ROLES, ROLE_BINDINGS], [namespace]),
    creating([CLUSTER_ROLES, CLUSTER_ROLE_BINDINGS]),
  ])
  const essential = [...onBatches, ...toSubmit]
  if (essential.length) {
    throw new StartError(
      `you may not: ${essential.join('; ')}`,
      'Ask for these rights, or check another namespace with -n, or use --in-process.',
    )
  }
  if (!toGrant.length && !toReachOut.length) return ok(`you may run batches in namespace ${namespace}`)
  return {
    result: 'warning',
    message: `you may not: ${(toGrant.length ? toGrant : toReachOut).join('; ')}`,
    hint: `Your batches need --service-account${toGrant.length ? '' : ` to reach beyond namespace ${namespace}`}.`,
  }
}

async function checkJob(session: Session, trial: Omit<SmokeTest, 'image'>): Promise<Verdict> {
  const image = (await readSettings(session.kube))?.image ?? ''
  const trouble = await runSmokeTest(session, { ...trial, image })
  if (!trouble) return ok(`a trial Job ran in namespace ${trial.namespace}`)
  if (trouble.reason === 'ClusterCapReached') return { result: 'warning', message: `not tried: ${trouble.message}` }
  throw new StartError(
    `${trouble.reason}: ${trouble.message}`,
    'Mend the cause. --pod-settings gives pods their resources, placement and pull secrets.',
  )
}
