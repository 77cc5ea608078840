import { computeDigest, pack } from '../../../src/records/codec.ts'

const KEY = 'labels.team'
const SOAK_MS = { '0s': 0, '1s': 1000, '2s': 2000 }

/** The fields of a spec that put a batch in waves, in groups, or both. Most batches have neither. */
export function drawOrder({ dice }) {
  if (dice.chance(0.7)) return {}
  const waves = { waves: { key: 'labels.stage' }, betweenWaves: dice.pick([undefined, '1s', '2s', 'pause']) }
  const groups = { maxPer: { [KEY]: dice.pick([1, 1, 2]) }, maxParallel: 3 }
  return dice.pick([waves, groups, { ...waves, ...groups }])
}

/** A wave and a group for each target. The canary is the first wave. */
export function drawPlaces({ dice }, spec, size) {
  let wave = 0
  return Array.from({ length: size }, (_, index) => {
    const { canary = 0 } = spec
    if (spec.waves && index && index >= canary && (index === canary || dice.chance(0.5))) wave++
    return { wave, group: spec.maxPer ? dice.pick([0, 0, 1]) : 0 }
  })
}

/** The lengths of the runs of targets that may share a page. */
export function stretchesOf(places) {
  const stretches = []
  for (const [index, { wave, group }] of places.entries()) {
    const before = places[index - 1]
    stretches.push(before?.wave === wave && before.group === group ? stretches.pop() + 1 : 1)
  }
  return stretches
}

export function packSchedule(spec, places, pages) {
  if (!spec.waves && !spec.maxPer) return undefined
  const ofPages = pages.map(([first]) => places[first])
  const waves = [...new Set(spec.waves ? places.map(({ wave }) => wave) : [])].map((number) => ({
    name: `wave-${number}`,
    firstPage: ofPages.findIndex(({ wave }) => wave === number),
    targets: places.filter(({ wave }) => wave === number).length,
  }))
  const data = pack({ waves, groups: spec.maxPer ? [{ key: KEY, ofPage: ofPages.map(({ group }) => group) }] : [] })
  return { data, digest: computeDigest(data) }
}

export const newGroupCap = ({ dice }, { spec }) => (spec.maxPer ? { maxPer: { [KEY]: dice.between(1, 2) } } : {})
export const newSoak = ({ dice }, { spec }) =>
  spec.betweenWaves in SOAK_MS ? { betweenWaves: dice.pick(Object.keys(SOAK_MS)) } : {}

/** The witness's part for group caps, the order of waves, and what lies between them. */
export function orderWitness({ clock }, check) {
  const before = (truth, wave) => truth.targets.filter((target) => target.wave < wave)

  function batchWritten(truth, { spec, status }, earlier) {
    truth.groupCap = Math.max(truth.groupCap ?? 0, spec.maxPer?.[KEY] ?? Infinity)
    truth.soakMs = Math.min(truth.soakMs ?? Infinity, SOAK_MS[spec.betweenWaves] ?? 0)
    const unended = truth.targets.find(({ firstEndedAt }) => firstEndedAt === undefined)
    if (spec.paused) truth.pausedBefore = Math.max(truth.pausedBefore ?? 0, unended?.wave ?? Infinity)

    const atWork = status.work?.tasks.filter(({ kind, state }) => kind === 'page' && state !== 'Waiting') ?? []
    pagesAtOnce(
      truth,
      atWork.map(({ page }) => page),
    )
    const [was, is] = [earlier?.status, status].map((one) => one?.wave?.soakUntil && one)
    if (was && is && was.observedGeneration === is.observedGeneration && was.work.round === is.work.round) {
      const isSame = was.wave.number !== is.wave.number || was.wave.soakUntil === is.wave.soakUntil
      check(isSame, 'a soak is not repeated', () => `${was.wave.soakUntil} became ${is.wave.soakUntil}`)
    }
  }

  function atOnce(truth, targets) {
    for (const { group } of targets) {
      const names = targets.filter((other) => other.group === group).map(({ name }) => name)
      check(names.length <= truth.groupCap, "a group's cap holds", () => `${names} are in progress`)
    }
  }

  const pagesAtOnce = (truth, pages) =>
    atOnce(
      truth,
      pages.map((page) => truth.targets[truth.pages[page][0]]),
    )

  /** A target has an outcome, in a checkpoint of this round. */
  function ended(target, round) {
    target.firstEndedAt ??= clock.now
    target.lastEnd = { round, at: clock.now }
  }

  /** `round` is left out for a page that was already under way, which a retry does not hold back. */
  function started({ truth, wave, name }, at, round) {
    for (const earlier of before(truth, wave)) {
      const says = () => `${name} started, after ${earlier.name} ended at ${earlier.firstEndedAt}`
      if (check(earlier.firstEndedAt <= at, 'waves keep their order', says) !== true) return
      const endedAt = earlier.lastEnd.round === round ? earlier.lastEnd.at : earlier.firstEndedAt
      check(endedAt + truth.soakMs <= at, 'a soak is not skipped', says)
    }
    const mustPause = wave > 0 && truth.batch.spec.betweenWaves === 'pause'
    check(!mustPause || truth.pausedBefore >= wave, 'a soak is not skipped', () => `${name} started with no pause`)
    if (round === undefined) return
    truth.startedIn ??= {}
    const latest = truth.startedIn[round] ?? { wave, at }
    check(latest.wave <= wave || latest.at > at, 'waves keep their order', () => `${name} started after a later wave`)
    if (latest.wave <= wave) truth.startedIn[round] = { wave, at }
  }

  return { batchWritten, atOnce, pagesAtOnce, ended, started }
}
