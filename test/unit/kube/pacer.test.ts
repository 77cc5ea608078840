import fc from 'fast-check'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { ApiError } from '../../../src/kube/errors.ts'
import { Pacer } from '../../../src/kube/pacer.ts'
import { rejection } from './fake-server.ts'

/** Timers fire only on multiples of `grainMs`. */
function fakeClock(grainMs = 1) {
  let now = 0
  const timers = new Set()
  return {
    now: () => now,
    after(ms, call) {
      const timer = { at: Math.ceil((now + ms) / grainMs) * grainMs, call }
      timers.add(timer)
      return () => timers.delete(timer)
    },
    async runUntil(end) {
      while (true) {
        await new Promise(setImmediate)
        const next = Math.min(...[...timers].map(({ at }) => at))
        now = Math.min(next, end)
        if (next > end) return
        for (const timer of [...timers]) if (timer.at === next && timers.delete(timer)) timer.call()
      }
    },
  }
}

const failure = (code, retryAfterMs) => new ApiError({ code, reason: '', message: '', retryAfterMs })

/** Keeps the pacer busy. `server` gives each request's latency and error. */
function load({ grainMs, kindAt = () => '', ...options }, server = () => ({ ms: 0 })) {
  const clock = fakeClock(grainMs)
  const settings = { concurrency: 8, qps: 0, adaptToLatency: true, clock, ...options }
  const pacer = new Pacer(settings)
  const sent = []
  let inFlight = 0
  const send = async () => {
    const request = { at: clock.now(), inFlight: ++inFlight }
    const { ms, error } = server(request)
    sent.push({ ...request, error })
    if (ms) await new Promise((resolve) => clock.after(ms, resolve))
    inFlight--
    if (error) throw error
  }
  const loop = () => void pacer.run(send, undefined, { kind: kindAt(clock.now()) }).then(loop, loop)
  for (let count = 0; count < settings.concurrency * 2; count++) loop()
  const between = (from, to) => sent.filter(({ at }) => at >= from && at < to)
  const widest = (from, to) => Math.max(...between(from, to).map((request) => request.inFlight))
  return { clock, pacer, between, widest }
}

test('the rate is reached and never passed by a tenth, with coarse timers too', () =>
  fc.assert(
    fc.asyncProperty(fc.integer({ min: 2, max: 400 }), fc.constantFrom(1, 16, 50), async (qps, grainMs) => {
      const { clock, between } = load({ qps, grainMs })
      await clock.runUntil(12_000)
      for (const from of [0, 700, 2000]) {
        const count = between(from, from + 10_000).length
        assert.ok(count <= qps * 11 && count >= qps * 9.9 - 1, `${count} at ${qps}`)
      }
    }),
    { seed: 1, numRuns: 12 },
  ))

test('a stall saves up no burst', async () => {
  const { clock, between } = load({ qps: 100 }, ({ at }) => ({ ms: at < 500 ? 20_000 : 0 }))
  await clock.runUntil(21_000)
  assert.ok(between(20_000, 21_000).length <= 112)
})

test('a new rate holds at once, a fraction too', async () => {
  const { clock, pacer, between } = load({ qps: 0.01 })
  await clock.runUntil(1000)
  pacer.setQps(0.5)
  await clock.runUntil(21_000)
  assert.is(between(1000, 21_000).length, 10)
})

test('spent tokens count against the rate, but starve nobody', async () => {
  for (const [qps, least, most] of [
    [5, 118, 122],
    [0.5, 2, 4],
  ]) {
    const { clock, pacer, between } = load({ qps })
    for (let second = 1; second <= 30; second++) {
      pacer.spend()
      await clock.runUntil(second * 1000)
    }
    const count = between(0, 30_000).length
    assert.ok(count >= least && count <= most, `${count} at ${qps}`)
  }
})

test('waiters go in order, and an aborted one never goes', async () => {
  const clock = fakeClock()
  const pacer = new Pacer({ concurrency: 1, qps: 1, adaptToLatency: false, clock })
  const controller = new AbortController()
  const order = []
  const run = (name, signal) => pacer.run(async () => order.push(name), signal)
  const outcomes = [run('a'), rejection(run('b', controller.signal)), run('c'), run('d')]
  controller.abort('stop')
  await clock.runUntil(5000)
  assert.equal([order, await outcomes[1]], [['a', 'c', 'd'], 'stop'])
})

test('a window of failures halves it once, and a refusal does not', async () => {
  for (const [code, window] of [
    [500, 4],
    [0, 4],
    [409, 8],
  ]) {
    const { clock, widest } = load({}, ({ at }) => ({ ms: 50, error: at === 0 ? failure(code) : undefined }))
    await clock.runUntil(400)
    assert.is(widest(100, 400), window)
  }
})

test('Retry-After holds everyone', async () => {
  const { clock, between } = load({}, ({ at }) => ({ ms: 50, error: at === 0 ? failure(429, 3000) : undefined }))
  await clock.runUntil(4000)
  assert.is(between(1, 5000)[0].at, 3050)
})

test('a server that takes only 6 at once sees few failures and stays busy', async () => {
  const server = ({ inFlight }) => (inFlight > 6 ? { ms: 5, error: failure(500) } : { ms: 50 })
  const { clock, between } = load({ concurrency: 32, qps: 200 }, server)
  await clock.runUntil(30_000)
  const sent = between(0, 30_000)
  const failed = sent.filter(({ error }) => error).length
  assert.ok(failed < sent.length / 20 && sent.length - failed > 1800, `${failed} of ${sent.length} failed`)
})

test('an outage is probed singly, and full speed returns within seconds', async () => {
  const server = ({ at }) => ({ ms: 20, error: at < 90_000 ? failure(500) : undefined })
  const { clock, pacer, between, widest } = load({ qps: 200 }, server)
  await clock.runUntil(90_000)
  const probes = between(30_000, 90_000).length
  assert.ok(probes >= 11 && probes <= 17, `${probes} probes`)
  assert.equal([widest(30_000, 90_000), pacer.throttled], [1, true])
  await clock.runUntil(103_000)
  assert.ok(between(102_000, 103_000).length >= 199)
  assert.not(pacer.throttled)
})

test('rising latency narrows the window until it eases, unless told not to', async () => {
  const server = ({ at, inFlight }) => ({ ms: at > 3000 && at < 20_000 ? 200 * inFlight : 20 })
  const adapting = load({}, server)
  await adapting.clock.runUntil(27_000)
  assert.ok(adapting.widest(12_000, 20_000) <= 4)
  assert.is(adapting.widest(26_000, 27_000), 8)
  const fixed = load({}, server)
  fixed.pacer.setAdaptToLatency(false)
  await fixed.clock.runUntil(20_000)
  assert.is(fixed.widest(12_000, 20_000), 8)
})

test('at a set rate, a hiccup of the server builds no queue in it', async () => {
  const server = ({ at }) => ({ ms: at > 3000 && at < 4500 ? 200 : 10 })
  const { clock, between, widest } = load({ qps: 50 }, server)
  await clock.runUntil(6000)
  assert.equal([widest(0, 6000), between(5000, 6000).length], [2, 50])
})

test('a server that cannot keep up with the rate gets no longer a queue as time passes', async () => {
  const { clock, between, widest } = load({ qps: 50 }, ({ inFlight }) => ({ ms: 26 * inFlight }))
  await clock.runUntil(120_000)
  assert.is(widest(0, 120_000), 2)
  assert.ok(between(110_000, 120_000).length >= 380)
})

test('after any rise in latency, the rate is reached or the pacer says that it is not', async () => {
  for (const slowMs of [10, 30, 45, 60, 79, 120]) {
    const { clock, pacer, between } = load({ qps: 50 }, ({ at }) => ({ ms: at < 3000 || at > 30_000 ? 5 : slowMs }))
    await clock.runUntil(30_000)
    assert.is(pacer.throttled, between(20_000, 30_000).length < 495, `at ${slowMs} ms`)
    await clock.runUntil(35_000)
    assert.not(pacer.throttled)
  }
})

test('quick reads do not narrow the room for slower writes', async () => {
  const kindAt = (at) => (at < 3000 ? 'GET' : 'PATCH')
  const { clock, between } = load({ qps: 100, kindAt }, ({ at }) => ({ ms: at < 3000 ? 2 : 70 }))
  await clock.runUntil(8000)
  assert.ok(between(6000, 8000).length >= 198)
})

test('a distant or uneven server still gets the whole rate, also once it has become slower', async () => {
  let count = 0
  const servers = {
    distant: () => ({ ms: 120 }),
    uneven: () => ({ ms: ++count % 5 < 2 ? 240 : 5 }),
    slower: ({ at }) => ({ ms: at < 3000 ? 5 : 120 }),
  }
  for (const [name, server] of Object.entries(servers)) {
    const { clock, between } = load({ qps: 50 }, server)
    await clock.runUntil(26_000)
    const sent = between(16_000, 26_000).length
    assert.ok(sent >= 495, `${name}: ${sent}`)
  }
})

test('requests that hang do not hold up the others', async () => {
  let count = 0
  const { clock, between } = load({ qps: 50 }, () => ({ ms: ++count <= 6 ? 60_000 : 10 }))
  await clock.runUntil(3000)
  assert.is(between(2000, 3000).length, 50)
})

test('latency that is not of our making is accepted in the end', async () => {
  const { clock, widest } = load({}, ({ at }) => ({ ms: at < 2000 ? 20 : 600 }))
  await clock.runUntil(40_000)
  assert.is(widest(35_000, 40_000), 8)
})

test('jitter and a pause cost nothing', async () => {
  const latencies = fc.sample(fc.integer({ min: 5, max: 240 }), { seed: 1, numRuns: 997 })
  let count = 0
  const server = ({ at }) => ({ ms: at < 1000 ? 5 : at > 5000 && at < 5300 ? 1500 : latencies[count++ % 997] })
  const { clock, pacer } = load({}, server)
  for (let at = 0; at < 20_000; at += 100) {
    await clock.runUntil(at)
    assert.not(pacer.throttled, `at ${at}`)
  }
})

test.run()
