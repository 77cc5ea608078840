import { quantityValue } from '../../match/normalised.ts'
import { definedEntries, isObject, type Json } from '../../text/json.ts'

/** The first resource, such as `memory`, whose quantity in `shown` is not the one in `asked`, or with `orMore`, is less. */
export function findShortfall(
  asked: Json | undefined,
  shown: Json | undefined,
  { orMore = false } = {},
): string | undefined {
  for (const [name, quantity] of isObject(asked) ? definedEntries(asked) : []) {
    const present = isObject(shown) ? shown[name] : undefined
    const [wanted, has] = [quantity, present].map((value) => quantityValue(String(value)))
    if (has !== wanted && !(orMore && Number(has) > Number(wanted)))
      return `${name} is ${present ?? 'not set'}, not ${quantity}`
  }
  return undefined
}
