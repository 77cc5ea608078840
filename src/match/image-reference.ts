// Image references as container runtimes read them: [HOST[:PORT]/]PATH[:TAG][@DIGEST].
import { InputError } from '../text/input-error.ts'
import { quoted } from '../text/safe.ts'

/** Moves images from one prefix to another. */
export interface Replacement {
  /** The prefixes that OLD stands for, in full. */
  from: string[]
  /** NEW, as the user wrote it. */
  to: string
}

const DOCKER_HUB = 'docker.io'
const TAG_HINT = 'To change a tag, use CONTAINER=IMAGE.'
const MAX_NAME = 255
const HOST = /^([a-z\d]([a-z\d.-]*[a-z\d])?|\[[a-f\d:]+\])(:\d+)?$/i
const PATH_PART = /^[a-z\d]+(([._]|__|-+)[a-z\d]+)*$/
const TAG_AND_DIGEST = /(:\w[\w.-]{0,127})?(@[a-z][\w+.-]*:[a-f\d]{32,})?$/i

export function checkImage(image: string): void {
  if (isImageName(splitImage(image).name)) return
  throw new InputError(
    `${quoted(image)} is not an image`,
    'Write [REGISTRY/]PATH[:TAG][@DIGEST], with the path in lower case.',
  )
}

export function parseReplacement(from: string, to: string): Replacement {
  for (const prefix of [from, to]) {
    if (!isImageName(`${prefix.replace(/\/$/, '')}/x`)) {
      throw new InputError(
        `--replace takes a registry or the start of an image's path, and ${quoted(prefix)} is neither`,
        `Leave out any scheme, tag, digest or wildcard. ${TAG_HINT}`,
      )
    }
  }
  return { from: expandPrefix(from), to: to.replace(/\/$/, '') }
}

/** The image under the replacement with the longest matching OLD. Undefined if it stays as it is. */
export function replacePrefix(image: string, replacements: Replacement[]): string | undefined {
  const { name, suffix } = splitImage(image)
  const full = expandName(name)
  const [match] = replacements
    .flatMap(({ from, to }) => from.filter((prefix) => isUnder(full, prefix)).map((prefix) => ({ prefix, to })))
    .sort((a, b) => b.prefix.length - a.prefix.length)
  if (!match) {
    // `redis:7` has the form of a registry and its port, so only an image shows that a tag was meant.
    const tagged = replacements.flatMap(({ from }) => from).find((one) => expandName(one) === full + suffix && suffix)
    if (tagged) throw new InputError(`--replace keeps tags, and ${quoted(tagged)} has one`, TAG_HINT)
    return undefined
  }
  // Where NEW extends OLD, an image that has been moved still starts with OLD.
  if (expandPrefix(match.to).some((prefix) => prefix.length > match.prefix.length && isUnder(full, prefix)))
    return undefined
  const moved = match.to + full.slice(match.prefix.length)
  if (isHost(moved)) {
    throw new InputError(
      `--replace would leave only the registry ${match.to} of the image ${quoted(image)}`,
      `Give NEW a path, such as ${match.to}/${name.split('/').at(-1)}.`,
    )
  }
  return moved + suffix === image ? undefined : moved + suffix
}

/** Whether the image starts with the NEW of a replacement. */
export function isReplaced(image: string, replacements: Replacement[]): boolean {
  const full = expandName(splitImage(image).name)
  return replacements.some(({ to }) => [to, `${to}/`].flatMap(expandPrefix).some((prefix) => isUnder(full, prefix)))
}

function splitImage(image: string): { name: string; suffix: string } {
  const start = image.search(TAG_AND_DIGEST)
  return { name: image.slice(0, start), suffix: image.slice(start) }
}

function isImageName(name: string): boolean {
  const [first = '', ...rest] = name.split('/')
  const hasHost = rest.length > 0 && isHost(first)
  return (
    name.length <= MAX_NAME && (hasHost ? HOST : PATH_PART).test(first) && rest.every((part) => PATH_PART.test(part))
  )
}

/** A runtime takes the first part of a name for a registry only if it has a dot, a port or a capital, or is localhost. */
function isHost(part: string): boolean {
  return !part.includes('/') && (/[.:A-Z]/.test(part) || part === 'localhost')
}

/** `nginx` is `docker.io/library/nginx`. */
function expandName(name: string): string {
  const [first = '', ...rest] = name.split('/')
  const [host, path] = rest.length && isHost(first) ? [first.toLowerCase(), rest] : [DOCKER_HUB, [first, ...rest]]
  if (host !== DOCKER_HUB && host !== `index.${DOCKER_HUB}`) return [host, ...path].join('/')
  return [DOCKER_HUB, ...(path.length === 1 ? ['library'] : []), ...path].join('/')
}

/** `nginx` is an image, and `bitnami/` an account on Docker Hub. `docker.io/NAME` may be either. */
function expandPrefix(prefix: string): string[] {
  const trimmed = prefix.replace(/\/$/, '')
  const asParent = expandName(`${trimmed}/x/x`).slice(0, -'/x/x'.length)
  if (isHost(trimmed) || trimmed !== prefix) return [asParent]
  return trimmed.includes('/') ? [...new Set([expandName(trimmed), asParent])] : [expandName(trimmed)]
}

function isUnder(name: string, prefix: string): boolean {
  return name === prefix || name.startsWith(`${prefix}/`)
}
