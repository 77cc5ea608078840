import { isDeepStrictEqual } from 'node:util'
import type { Json } from '../support/process.ts'

const FIXED = ['type', 'default', 'x-kubernetes-int-or-string', 'anyOf']
const REMOVABLE = ['pattern', 'format']
const LOWER_BOUNDS = ['minimum', 'minLength', 'minItems', 'minProperties']
const UPPER_BOUNDS = ['maximum', 'maxLength', 'maxItems', 'maxProperties']
const PERMISSIONS = ['nullable', 'x-kubernetes-preserve-unknown-fields']

/** Each way in which `now` refuses, drops or gives another meaning to a value that `released` accepted. */
export function findSchemaBreaks(released: Json, now: Json, path = ''): string[] {
  if (!now) return [`${path} is gone`]
  const differs = (key: string): boolean => !isDeepStrictEqual(released[key], now[key])
  const changed = [
    ...FIXED.filter(differs),
    ...REMOVABLE.filter((key) => key in now && differs(key)),
    ...LOWER_BOUNDS.filter((key) => now[key] > (released[key] ?? -Infinity)),
    ...UPPER_BOUNDS.filter((key) => now[key] < (released[key] ?? Infinity)),
    ...PERMISSIONS.filter((key) => released[key] && !now[key]),
    ...(now.enum && !released.enum?.every((value: Json) => now.enum.includes(value)) ? ['enum'] : []),
  ]
  // The server fills in a default before it checks for required fields.
  const required = (now.required ?? []).filter(
    (name: string) => !released.required?.includes(name) && now.properties[name].default === undefined,
  )
  return [
    ...changed.map((key) => `${path}: ${key} was ${JSON.stringify(released[key])}, is ${JSON.stringify(now[key])}`),
    ...required.map((name: string) => `${path}.${name} is newly required`),
    ...Object.entries(released.properties ?? {}).flatMap(([name, field]) =>
      findSchemaBreaks(field, now.properties?.[name], `${path}.${name}`),
    ),
    ...['items', 'additionalProperties'].flatMap((key) =>
      released[key] ? findSchemaBreaks(released[key], now[key], `${path}[*]`) : [],
    ),
  ]
}

/** The same for the specs of two CRDs: their names, and each version that was served. */
export function findCrdBreaks(released: Json, now: Json): string[] {
  const names = (spec: Json): string[] => [spec.group, spec.scope, ...Object.values<string>(spec.names).flat()]
  const lost = names(released).filter((name) => !names(now).includes(name))
  return [
    ...lost.map((name) => `${name} is gone`),
    ...released.versions.flatMap(({ name, schema }: Json) => {
      const version = now.versions.find((one: Json) => one.name === name && one.served)
      return findSchemaBreaks(schema.openAPIV3Schema, version?.schema.openAPIV3Schema, name)
    }),
  ]
}
