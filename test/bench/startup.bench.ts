import { execFileSync } from 'node:child_process'
import { atMost, figure, median, ratios, rounds } from './support/figures.ts'

function milliseconds(program, args, runs) {
  const times = Array.from({ length: runs }, () => {
    const started = performance.now()
    // Reading extra certificates would slow both programs alike, and flatter the ratio.
    execFileSync(program, args, { env: { ...process.env, NODE_EXTRA_CA_CERTS: undefined } })
    return performance.now() - started
  })
  return median(times)
}

export default async function ({ smoke }) {
  const runs = smoke ? 2 : 15
  const [node, help] = [[], []]
  for (let round = 0; round < rounds(smoke); round++) {
    node.push(milliseconds('node', ['-e', '0'], runs))
    help.push(milliseconds('dist/kubectl-concur', ['--help'], runs))
  }
  return [
    figure('node -e 0', node, ' ms'),
    figure('kubectl-concur --help', help, ' ms'),
    atMost('The help against node -e 0', ratios(help, node), 3, ' x'),
  ]
}
