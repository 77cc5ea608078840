import { ApiError } from '../../../src/kube/errors.ts'

/** The longest that one fault holds back an event or a write. */
export const MAX_DELAY_MS = 4000

export const refusal = (code, reason, name?, details?) =>
  new ApiError({ code, reason, message: `${reason} ${name ?? ''}`, details: { name, ...details } })

/** Carries every request and event, and does to them what a bad day would. */
export function createNetwork(world) {
  const { clock, dice, faults, log, tally } = world
  const strikes = (fault) => {
    const struck = !world.calm && dice.chance(faults[fault])
    if (struck) tally(fault)
    return struck
  }
  const latency = () => (strikes('slow request') ? dice.between(50, 800) : dice.between(1, 20))

  /** `serve` runs on the server, in one step. */
  function call(what, serve, isWrite = false) {
    const caller = clock.running
    return new Promise((resolve, reject) => {
      const answer = (settle, value) => clock.after(latency(), () => settle(value), caller)
      const attempt = () => {
        try {
          const result = serve(caller)
          if (isWrite) log(`${caller.name}: ${what}`)
          if (isWrite) world.afterWrite()
          return [resolve, result]
        } catch (error) {
          if (!(error instanceof ApiError)) throw error
          log(`${caller.name}: ${what} refused, ${error.reason}`)
          return [reject, error]
        }
      }
      clock.after(latency(), () => {
        if (clock.now < world.downUntil) return answer(reject, refusal(0, 'Unreachable'))
        if (strikes('refused request')) return answer(reject, refusal(dice.pick([429, 503]), 'unable to handle'))
        if (isWrite && strikes('crash before a write')) return caller.crash()
        if (isWrite && strikes('write that lands after its timeout')) {
          log(`${caller.name}: ${what} times out, and will land later`)
          clock.after(dice.between(10, MAX_DELAY_MS), () => {
            world.landingLate = true
            attempt()
            world.landingLate = false
          })
          if (dice.chance(0.5)) return caller.crash()
          return answer(reject, refusal(504, 'Timeout'))
        }
        const result = attempt()
        if (isWrite && strikes('crash after a write')) return caller.crash()
        if (!strikes('lost reply')) return answer(...result)
        log(`${caller.name}: the reply to ${what} is lost`)
        answer(reject, refusal(0, 'Network'))
      })
    })
  }

  /** One connection: events keep their order, but come late or twice, and in no order with those of another. */
  function channel(signal) {
    const owner = clock.running
    const lag = strikes('lagging watch') ? dice.between(200, MAX_DELAY_MS / 2) : 0
    let last = 0
    return (deliver, repeatable = true) => {
      if (owner.dead || signal.aborted) return
      const delay = strikes('stale event')
        ? dice.between(200, MAX_DELAY_MS)
        : dice.between(1, 20) + (world.calm ? 0 : lag)
      last = Math.max(last, world.downUntil, clock.now + delay)
      const send = () => clock.at(last, owner, () => signal.aborted || deliver())
      send()
      if (!repeatable || !strikes('repeated event')) return
      last += dice.between(0, 300)
      send()
    }
  }

  /** The watchers of one collection. `replay` names the events that make up its present state. */
  function feed(replay) {
    const subscribers = []
    return {
      watch(watcher) {
        if (watcher.signal.aborted) return Promise.resolve()
        const send = channel(watcher.signal)
        subscribers.push({ watcher, send })
        for (const event of replay()) send(() => event(watcher))
        send(() => watcher.onSynced?.())
        return new Promise((resolve) => watcher.signal.addEventListener('abort', () => resolve()))
      },
      publish(event) {
        for (const { watcher, send } of subscribers) send(() => event(watcher))
      },
    }
  }

  return { read: call, write: (what, serve) => call(what, serve, true), channel, feed, strikes }
}
