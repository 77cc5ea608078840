import { celOverFields } from '../cel/predicate.ts'
import { withPlace } from '../text/input-error.ts'
import { EXPRESSIONS, type HealthRule } from './rule.ts'

/** Refuses a rule that does not compile. `placeOf` says where the user wrote an expression. */
export function checkRule(rule: HealthRule, placeOf: (expression: string) => string): void {
  for (const name of EXPRESSIONS) {
    const expression = rule[name]
    if (expression !== undefined) withPlace(placeOf(name), () => celOverFields(expression))
  }
}
