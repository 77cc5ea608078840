import { setFlagsFromString } from 'node:v8'

/**
 * V8 sizes its heap by how fast garbage is made, so memory would grow with the number of objects that pass through,
 * though few are kept. Call this once Node's own modules are loaded: a changed flag voids their compiled code.
 *
 * The heap may grow by `growthPercent` between two full collections. At 20, those cost an edit a fifth of its CPU.
 */
export function keepHeapSmall(growthPercent = 50): void {
  setFlagsFromString('--semi-space-growth-factor=1')
  setFlagsFromString(`--heap-growing-percent=${growthPercent}`)
}
