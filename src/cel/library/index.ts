// Kubernetes' CEL functions, where @marcbachmann/cel-js lacks them or has its own with other results.
import type { ASTNode, Environment } from '@marcbachmann/cel-js'
import type { CostMeter } from '../cost.ts'
import { OWN_SUFFIX } from './functions.ts'
import { listFunctions } from './lists.ts'
import { QUANTITY_FUNCTIONS, Quantity } from './quantity.ts'
import { regexFunctions } from './regex.ts'
import { stringFunctions } from './strings.ts'
import { TIME_CONVERSIONS, TIME_FUNCTIONS } from './time.ts'

/** `sets.contains(a, b)` is parsed as a method of a constant. */
class Sets {}
class Lists {}
class Strings {}

export function addKubernetesDeclarations(environment: Environment): Environment {
  for (const [signature, handler] of Object.entries(TIME_CONVERSIONS))
    environment.registerFunction(signature, handler as () => unknown)
  return environment
    .registerType('Quantity', Quantity)
    .registerOperator('Quantity == Quantity', (a: Quantity, b: Quantity) => a.nanos === b.nanos)
    .registerType('Sets', Sets)
    .registerConstant('sets', 'Sets', new Sets())
    .registerType('Lists', Lists)
    .registerConstant('lists', 'Lists', new Lists())
    .registerType('Strings', Strings)
    .registerConstant('strings', 'Strings', new Strings())
}

/**
 * Registers the functions that these nodes call, and points the calls at them. A call that has the name and the number of
 * arguments of one of ours never reaches the library's, so the tables hold every overload of such a function.
 */
export function linkKubernetesFunctions(environment: Environment, nodes: ASTNode[], meter: CostMeter): void {
  const tables = [stringFunctions(meter), listFunctions(meter), regexFunctions(meter, nodes)]
  const overloads = Object.entries(Object.assign({}, ...tables, QUANTITY_FUNCTIONS, TIME_FUNCTIONS))
  const calls = nodes.filter((node) => node.op === 'call' || node.op === 'rcall')
  const callsByShape = new Map<string, typeof calls>()
  for (const call of calls) {
    const shape =
      call.op === 'call' ? `${call.args[0]}/${call.args[1].length}` : `.${call.args[0]}/${call.args[2].length}`
    callsByShape.set(shape, [...(callsByShape.get(shape) ?? []), call])
  }
  for (const [signature, handler] of overloads) {
    const [, name = '', parameters = ''] = /(\.?\w+)\((.*)\)/.exec(signature) ?? []
    const callers = callsByShape.get(`${name}/${parameters ? parameters.split(',').length : 0}`)
    if (!callers) continue
    environment.registerFunction(signature.replace('(', `${OWN_SUFFIX}(`), handler as () => unknown)
    for (const { args } of callers) args[0] = name.replace('.', '') + OWN_SUFFIX
  }
}
