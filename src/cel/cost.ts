import type { ASTNode, ParseResult } from '@marcbachmann/cel-js'
import { formatCount } from '../text/count.ts'
import { EvaluationError } from './evaluation-error.ts'
import { OWN_SUFFIX } from './library/functions.ts'

/** The limit for one expression on one object. Kubernetes has the same for a validation rule, in similar units. */
export const MAX_CEL_COST = 1_000_000

const CHARACTERS_PER_UNIT = 10
/** `all`, `exists`, `&&` and `||` go on past an error, and making an Error takes as long as many steps. */
const ERROR_COST = 100
const TIME_ZONE_COST = 1000
const OPERATORS = ['==', '!=', '<', '<=', '>', '>=', '+', 'in']

// The library has no hook for cost. These are the parts of it that the meter wraps, and the unit tests pin each one.
interface Evaluator {
  run(node: ASTNode, context: unknown): unknown
  tryEval(node: ASTNode, context: unknown): unknown
}
interface InternalNode {
  op: string
  args: unknown[]
  /** A macro is evaluated as its `alternate`. */
  meta: { alternate?: InternalNode }
  /** The library calls this with the values of the node's operands. */
  handle?(...operands: unknown[]): unknown
  evaluate(evaluator: Evaluator, node: InternalNode, context: unknown): unknown
}

/** Counts the work of an evaluation, so that an expression passes or fails alike on every machine. */
export class CostMeter {
  readonly #exceeded = new EvaluationError(
    `the expression costs more than the limit of ${formatCount(MAX_CEL_COST)} on this object: nest fewer loops over long lists`,
  )
  #cost = 0

  spend(cost: number): void {
    this.#cost += cost
    if (this.#cost > MAX_CEL_COST) throw this.#exceeded
  }

  /** `program` must have been checked, and `nodes` are all of its nodes. */
  limit(program: ParseResult, nodes: ASTNode[]): (variables: object) => unknown {
    for (const node of nodes as unknown as InternalNode[]) this.#chargeOperands(node.meta.alternate ?? node)
    const root = program.ast as unknown as InternalNode
    root.evaluate = (evaluator, node, context) => {
      Reflect.deleteProperty(root, 'evaluate')
      this.#chargeSteps(evaluator)
      return root.evaluate(evaluator, node, context)
    }
    return (variables) => {
      this.#cost = 0
      try {
        return program(variables)
      } finally {
        // The expression may have swallowed the error, as `costly || true` does.
        this.spend(0)
      }
    }
  }

  #chargeSteps(evaluator: Evaluator): void {
    const { run, tryEval } = evaluator
    evaluator.run = (node, context) => {
      this.spend(1)
      return run.call(evaluator, node, context)
    }
    evaluator.tryEval = (node, context) => {
      const result = tryEval.call(evaluator, node, context)
      if (result instanceof Error) this.spend(ERROR_COST)
      return result
    }
  }

  /** Charges for operands before the operation runs, which could otherwise take all memory in one step. */
  #chargeOperands(node: InternalNode): void {
    const { op, args, handle } = node
    if (!handle) return
    const before = (charge: (first: unknown, second: unknown) => void): void => {
      node.handle = (first, second, third, fourth) => {
        charge(first, second)
        return handle(first, second, third, fourth)
      }
    }
    if (op === 'comprehension') before((range) => this.spend(range instanceof Map ? range.size / 10 : 0))
    else if (op === 'call' || op === 'rcall')
      before((values) => this.#chargeCall(String(args[0]).replace(OWN_SUFFIX, ''), values as unknown[]))
    else if (OPERATORS.includes(op)) before((left, right) => this.#chargeOperator(op, left, right))
  }

  #chargeOperator(op: string, left: unknown, right: unknown): void {
    if (op === '+' && Array.isArray(left) && Array.isArray(right)) this.spend(left.length + right.length)
    else this.chargeValues(op === 'in' && right instanceof Map ? [left] : [left, right])
  }

  #chargeCall(name: string, values: unknown[]): void {
    const [receiver, argument] = values
    if (name === 'join' && Array.isArray(receiver)) {
      this.chargeValues(receiver)
      this.spend((receiver.length * String(argument ?? '').length) / CHARACTERS_PER_UNIT)
    }
    if (receiver instanceof Date && argument !== undefined) this.spend(TIME_ZONE_COST)
    if (name === 'lastIndexOf' && typeof receiver === 'string' && typeof argument === 'string')
      this.spend((receiver.length * argument.length) / 1000)
    // Other functions that look inside a list charge for that themselves. These two read only as far as their argument is long.
    const read = name === 'startsWith' || name === 'endsWith' ? [argument] : values
    this.chargeValues(read.filter((value) => typeof value === 'string' || value instanceof Uint8Array))
  }

  /** Charges while it walks the values: with `cel.bind`, a short expression can build a value of any size out of shared parts. */
  chargeValues(values: Iterable<unknown>, costOfEach = 0): void {
    for (const value of values) {
      this.spend(costOfEach)
      if (typeof value === 'string' || value instanceof Uint8Array) this.spend(value.length / CHARACTERS_PER_UNIT)
      else if (Array.isArray(value) || value instanceof Map) this.chargeValues(value.values(), 1)
      else if (value?.constructor === Object) this.chargeValues(Object.values(value), 1)
    }
  }
}
