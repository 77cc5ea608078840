import { type ASTNode, TypeError as CheckError, Environment, ParseError } from '@marcbachmann/cel-js'
import type { RE2JS } from 're2js'
import { InputError } from '../text/input-error.ts'
import { errorAt } from '../text/position.ts'
import { CostMeter } from './cel-cost.ts'
import { compileRegex } from './regex.ts'

const MAX_EXPRESSION_CHARS = 10_000
/** The cost, for each character, of compiling a pattern that is not a literal and so may differ for each call. */
const PATTERN_CHARACTER_COST = 100
const LINEAR_MATCHES = 'matchesRE2'
const VARIABLES = 'The variables are object, now and age, as in: object.spec.replicas > 0 && age > duration("24h")'
const HINTS: Record<string, string> = {
  duration: 'CEL durations take h, m, s, ms, us and ns. For 30 days write duration("720h").',
  timestamp: 'Write it as timestamp("2025-01-31T00:00:00Z").',
}

export interface Program {
  ast: ASTNode
  /** Throws once the cost limit is passed. */
  evaluate(variables: object): unknown
}

/** Parses and checks an expression, and its literal durations, timestamps and patterns. */
export function compileCel(expression: string): Program {
  if (expression.trim() === '') throw new InputError('the CEL expression is empty', 'Is a shell variable unset?')
  const invalid = (offset: number, problem: string, hint = VARIABLES): InputError =>
    errorAt('CEL expression', expression, offset, problem, hint)
  if (expression.length > MAX_EXPRESSION_CHARS) {
    throw invalid(MAX_EXPRESSION_CHARS, `at most ${MAX_EXPRESSION_CHARS} characters are allowed`)
  }
  const patterns = new Map<string, RE2JS>()
  const meter = new CostMeter()
  const environment = environmentWith(patterns, meter)
  try {
    const program = environment.parse(expression)
    for (const node of listNodes(program.ast)) {
      if (node.op === 'rcall' && node.args[0] === 'matches') {
        // The library's own matches() backtracks and cannot be replaced, so calls are sent to ours.
        node.args[0] = LINEAR_MATCHES
        const pattern = literalText(node.args[2][0])
        if (pattern !== undefined) patterns.set(pattern, compileRegex(pattern))
      } else if (node.op === 'call' && Object.hasOwn(HINTS, node.args[0])) {
        const [name, [argument]] = node.args
        const text = literalText(argument)
        if (text !== undefined && !converts(environment, name, text)) {
          throw invalid(node.start, `not a valid ${name}`, HINTS[name])
        }
      }
    }
    const { error, type } = program.check()
    if (error) throw error
    if (type !== 'bool' && type !== 'dyn') throw invalid(0, `it gives ${type}, not true or false`)
    return { ast: program.ast, evaluate: meter.limit(program, listNodes(program.ast)) }
  } catch (error) {
    if (error instanceof RangeError) throw invalid(0, 'it is nested too deeply')
    if (!(error instanceof ParseError || error instanceof CheckError)) throw error
    const hint = error.summary.startsWith('has()')
      ? 'Write has(a.b), or for a key or after an index: "b" in a[0]'
      : undefined
    throw invalid(error.range?.start ?? expression.length, errorSummary(error), hint)
  }
}

export function errorSummary(error: { summary: string }): string {
  return error.summary.replace(LINEAR_MATCHES, 'matches').replaceAll('google.protobuf.', '')
}

export function listNodes(root: ASTNode): ASTNode[] {
  const nodes = [root]
  for (const node of nodes) {
    if (node.op === 'value') continue
    nodes.push(...[node.args as unknown].flat(3).filter((part): part is ASTNode => typeof part === 'object'))
  }
  return nodes
}

export function literalText(node: ASTNode | undefined): string | undefined {
  return node?.op === 'value' && typeof node.args === 'string' ? node.args : undefined
}

function environmentWith(patterns: Map<string, RE2JS>, meter: CostMeter): Environment {
  return new Environment({ enableOptionalTypes: true, homogeneousAggregateLiterals: false })
    .registerVariable('object', 'dyn')
    .registerVariable('now', 'google.protobuf.Timestamp')
    .registerVariable('age', 'google.protobuf.Duration')
    .registerFunction(`string.${LINEAR_MATCHES}(string): bool`, (text: string, pattern: string) => {
      const literal = patterns.get(pattern)
      if (!literal) meter.spend(pattern.length * PATTERN_CHARACTER_COST)
      const regex = literal ?? compileRegex(pattern)
      // At worst, RE2 takes every instruction for every character. The divisor is that of Kubernetes' own estimate.
      meter.spend(regex.programSize() * (text.length / 40 + (literal ? 0 : 10)))
      return regex.matcher(text).find()
    })
}

function converts(environment: Environment, conversion: string, text: string): boolean {
  try {
    environment.evaluate(`${conversion}(object)`, { object: text })
    return true
  } catch {
    return false
  }
}
