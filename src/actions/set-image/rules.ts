// What set-image asks for, and what that means for one object.
import {
  checkImage,
  isReplaced,
  parseReplacement,
  type Replacement,
  replacePrefix,
} from '../../match/image-reference.ts'
import { findPodSpecs, type GroupKind, listContainers } from '../../match/pod-specs.ts'
import { textAt } from '../../match/status.ts'
import { firstFew } from '../../text/count.ts'
import { InputError } from '../../text/input-error.ts'
import type { JsonObject } from '../../text/json.ts'
import { checkDnsLabel } from '../../text/names.ts'
import { quoted } from '../../text/safe.ts'

export interface Options {
  images?: Record<string, string>
  replace?: Record<string, string>
}

export interface Rules {
  /** By the container's name, or `*`. */
  images: Map<string, string>
  replacements: Replacement[]
}

export interface ImageEdits {
  /** Each container is part of the object that was given. */
  edits: { container: JsonObject; image: string }[]
  /** The names of all its containers. Empty if it has no pod spec. */
  names: string[]
  /** Whether the rules cover any of its containers, also one that has the new image already. */
  covered: boolean
  /** Why the object cannot hold what was asked for. */
  problem?: { reason: 'NoPodSpec' | 'NoSuchContainer'; message: string }
}

export const ANY_CONTAINER = '*'
const MAX_NAMED = 8

export function parsePairs(words: string[], form: string): Record<string, string> | undefined {
  const pairs = new Map<string, string>()
  for (const word of words) {
    const [, key, value] = word.match(/^([^=]+)=([^=]+)$/) ?? []
    if (!key || !value) throw new InputError(`expected ${form}, not ${quoted(word)}`)
    if ((pairs.get(key) ?? value) !== value)
      throw new InputError(`${quoted(key)} is given twice, with different values`)
    pairs.set(key, value)
  }
  return pairs.size ? Object.fromEntries(pairs) : undefined
}

export function compileRules(options: Options): Rules {
  const images = new Map(Object.entries(options.images ?? {}))
  const replacements = Object.entries(options.replace ?? {}).map(([from, to]) => parseReplacement(from, to))
  if (!images.size === !replacements.length) {
    throw new InputError(
      'set-image needs either CONTAINER=IMAGE or --replace OLD=NEW',
      'See "kubectl concur set-image --help".',
    )
  }
  for (const [name, image] of images) {
    if (name !== ANY_CONTAINER) checkDnsLabel(name, 'container name')
    checkImage(image)
  }
  const prefixes = replacements.flatMap(({ from }) => from)
  const repeated = prefixes.find((prefix, index) => prefixes.indexOf(prefix) !== index)
  if (repeated) throw new InputError(`--replace is given twice for ${repeated}`)
  return { images, replacements }
}

/** Throws InputError if a replacement gives no valid image. */
export function findImageEdits({ images, replacements }: Rules, type: GroupKind, object: JsonObject): ImageEdits {
  const containers = findPodSpecs(type, object).flatMap(listContainers)
  const names = containers.map((container) => textAt(container, 'name') ?? '')
  const edits = containers.flatMap((container, index) => {
    const present = textAt(container, 'image')
    const image =
      images.get(names[index] ?? '') ?? images.get(ANY_CONTAINER) ?? (present && replacePrefix(present, replacements))
    return image && image !== present ? [{ container, image }] : []
  })
  const covered =
    images.size + edits.length > 0 || containers.some((one) => isReplaced(textAt(one, 'image') ?? '', replacements))
  return { edits, names, covered, problem: findProblem([...images.keys()], names) }
}

function findProblem(wanted: string[], names: string[]): ImageEdits['problem'] {
  if (!names.length) return { reason: 'NoPodSpec', message: 'it has no pod spec' }
  const missing = wanted.filter((name) => name !== ANY_CONTAINER && !names.includes(name))
  if (!missing.length) return undefined
  const message = `it has no container named ${missing.join(' or ')}, only ${firstFew(names, MAX_NAMED)}`
  return { reason: 'NoSuchContainer', message }
}
