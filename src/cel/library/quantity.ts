import { checkedInt, type Functions, fail } from './functions.ts'

const NANO = 10n ** 9n
const MAX_BINARY = (2n ** 63n - 1n) * NANO
/** The bounds on digits keep the arithmetic cheap. */
const QUANTITY = /^([-+]?)(?=.)(\d{0,100})(?:\.(\d{0,100}))?(?:([KMGTPE])i|([numkMGTPE])|[eE]([-+]?\d{1,3}))?$/

/** A resource quantity. It is exact, and like Kubernetes' it is rounded away from zero to a billionth. */
export class Quantity {
  readonly nanos: bigint

  constructor(nanos: bigint) {
    this.nanos = nanos
  }

  valueOf(): bigint {
    return this.nanos
  }
}

export function parseQuantity(text: string): Quantity | undefined {
  const [, sign, whole, fraction = '', binary, decimal = ' ', exponent = '0'] = QUANTITY.exec(text) ?? []
  if (whole === undefined) return undefined
  const digits = BigInt(whole + fraction) * 1024n ** BigInt(binary ? 'KMGTPE'.indexOf(binary) + 1 : 0)
  const power = BigInt(3 * 'num kMGTPE'.indexOf(decimal) + Number(exponent) - fraction.length)
  const nanos = power < 0 ? (digits + 10n ** -power - 1n) / 10n ** -power : digits * 10n ** power
  return new Quantity((sign === '-' ? -1n : 1n) * (binary && nanos > MAX_BINARY ? MAX_BINARY : nanos))
}

function isInteger({ nanos }: Quantity): boolean {
  return nanos % NANO === 0n && BigInt.asIntN(64, nanos / NANO) === nanos / NANO
}

function sign(value: bigint): bigint {
  return value < 0 ? -1n : BigInt(value > 0)
}

export const QUANTITY_FUNCTIONS: Functions = {
  'quantity(string): Quantity': (text: string) => parseQuantity(text) ?? fail('not a quantity'),
  'isQuantity(string): bool': (text: string) => parseQuantity(text) !== undefined,
  'Quantity.isInteger(): bool': isInteger,
  'Quantity.asInteger(): int': ({ nanos }: Quantity) =>
    nanos % NANO ? fail('not an integer') : checkedInt(nanos / NANO),
  'Quantity.asApproximateFloat(): double': ({ nanos }: Quantity) => Number(`${nanos}e-9`),
  // Kubernetes documents a method, and its API server has a function.
  'Quantity.sign(): int': ({ nanos }: Quantity) => sign(nanos),
  'sign(Quantity): int': ({ nanos }: Quantity) => sign(nanos),
  'Quantity.compareTo(Quantity): int': (a: Quantity, b: Quantity) => sign(a.nanos - b.nanos),
  'Quantity.isGreaterThan(Quantity): bool': (a: Quantity, b: Quantity) => a.nanos > b.nanos,
  'Quantity.isLessThan(Quantity): bool': (a: Quantity, b: Quantity) => a.nanos < b.nanos,
  'Quantity.add(Quantity): Quantity': (a: Quantity, b: Quantity) => new Quantity(a.nanos + b.nanos),
  'Quantity.add(int): Quantity': (a: Quantity, b: bigint) => new Quantity(a.nanos + b * NANO),
  'Quantity.sub(Quantity): Quantity': (a: Quantity, b: Quantity) => new Quantity(a.nanos - b.nanos),
  'Quantity.sub(int): Quantity': (a: Quantity, b: bigint) => new Quantity(a.nanos - b * NANO),
}
