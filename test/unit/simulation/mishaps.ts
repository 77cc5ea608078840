import { startLeader } from './leaders.ts'
import { MAX_DELAY_MS } from './network.ts'
import { newGroupCap, newSoak } from './order.ts'

/** The odds of each fault at each chance that it has. A schedule draws some of them, at some strength. */
export const FAULTS = {
  'slow request': 0.05,
  'refused request': 0.03,
  'lost reply': 0.05,
  'write that lands after its timeout': 0.04,
  'crash before a write': 0.025,
  'crash after a write': 0.025,
  'stale event': 0.02,
  'lagging watch': 0.06,
  'repeated event': 0.05,
  'expired watch': 0.1,
  'pod that cannot start': 0.05,
  'pod evicted early': 0.05,
  'target that fails': 0.12,
  'slow object': 0.2,
  'checkpoint lost after a write': 0.04,
}

const anyContainer = ({ dice, jobs }) => dice.pick([...jobs.containers.values()])
const anyLeader = ({ dice, leaders }) => dice.pick(leaders.filter(({ dead }) => !dead))
const anyBatch = ({ dice, storage }) => dice.pick([...storage.batches.values()])
const anyObject = ({ dice, api }) => dice.pick([...api.objects.values()])
const anyJob = ({ dice, jobs }) => dice.pick([...jobs.jobs.values()].slice(-4))
const anyEditable = (world) => [anyObject(world)].find((object) => object?.spec)
const anyPatcher = (world) => [anyContainer(world)].find((container) => /^(patch|label)/.test(container?.name))
/** The newest are the ones in use. Without the record `plan`, a batch only waits for its submission. */
const anyRecord = ({ dice, storage }) =>
  dice.pick([...storage.records.values()].filter(({ id }) => id !== 'plan').slice(-dice.pick([2, 20])))
const theWorld = (world) => world
const aWhile = ({ clock, dice }) => clock.now + dice.between(200, MAX_DELAY_MS)
const steering = (change) => [anyBatch, (world, batch) => world.storage.steer(batch.metadata, change(world, batch))]

/** What happens at a random moment: how its victim is chosen, and what is done to it. */
export const MISHAPS = {
  'killed worker': [anyContainer, (_, container) => container.crash()],
  'evicted pod': [anyContainer, ({ jobs }, container) => jobs.evict(container)],
  'stranded pod': [anyPatcher, ({ jobs }, container) => jobs.strand(container)],
  'deleted Job': [anyJob, ({ jobs, dice }, job) => jobs.remove(job, dice.chance(0.3))],
  'killed leader': [anyLeader, (_, leader) => leader.crash()],
  'frozen leader': [
    anyLeader,
    (world, leader) => {
      if (!(leader.frozenUntil > world.clock.now)) leader.frozenUntil = aWhile(world)
      if (world.leaders.filter(({ dead }) => !dead).length < 2) startLeader(world)
    },
  ],
  outage: [theWorld, (world) => Object.assign(world, { downUntil: Math.max(world.downUntil, aWhile(world)) })],
  'touched object': [anyObject, ({ api }, { metadata }) => api.change(metadata.name, {})],
  'edited object': [
    anyEditable,
    ({ api, witness }, { metadata, spec }) =>
      witness.edited(api.change(metadata.name, { spec: { ...spec, marks: [...spec.marks, 'edited'] } })),
  ],
  'deleted object': [anyObject, ({ api }, { metadata }) => api.remove(metadata.name)],
  'replaced object': [anyEditable, ({ api }, { metadata }) => api.add(api.remove(metadata.name).metadata.name)],
  'lost record': [anyRecord, ({ storage }, record) => storage.loseRecord(record)],
  pause: steering(() => ({ paused: true })),
  resume: steering(() => ({ paused: false })),
  cancel: steering(() => ({ cancelled: true })),
  retry: steering((_, { spec }) => ({ round: spec.round + 1 })),
  'new cap': steering(({ dice }) => ({ maxParallel: dice.between(1, 3) })),
  'new budget': steering(({ dice }) => ({ maxFailures: dice.pick([0, 1, '100%']) })),
  'new group cap': steering(newGroupCap),
  'new soak': steering(newSoak),
  'deleted batch': [anyBatch, ({ storage }, { metadata }) => storage.remove(metadata)],
}
