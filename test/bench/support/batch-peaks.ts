import { batchName } from '../../support/plugin.ts'
import { eachProcess } from './processes.ts'

/** The high-water mark of resident memory, in MiB, of the plugin and of the workers that name this batch. */
export async function peaksOf(mode, args, name = batchName()) {
  const peaks = { plugin: 0, worker: 0 }
  const clock = setInterval(() => {
    for (const { read } of eachProcess()) {
      const command = read('cmdline')
      if (!command.includes(name)) continue
      const program = command.includes('/app/worker.mjs') ? 'worker' : 'plugin'
      peaks[program] = Math.max(peaks[program], Number(/VmHWM:\s*(\d+)/.exec(read('status'))?.[1] ?? 0) / 1024)
    }
  }, 100)
  const { code, stderr } = await mode.run([...args, '--name', name, '--yes']).finally(() => clearInterval(clock))
  if (code !== 0) throw new Error(`"${args.join(' ')}" exited ${code}: ${stderr}`)
  return peaks
}
