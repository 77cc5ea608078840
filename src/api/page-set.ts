import { MAX_PAGES } from './limits.ts'

/** Page numbers as text: ranges such as "3,7-9" or, where that is shorter, "bits:" and a bitmap in base64. */
export type PageSet = string

type Range = [first: number, last: number]

const BITS = 'bits:'
const SHORT_SET_LENGTH = 200
const MAX_REMEMBERED_SETS = 8

export function allPages(total: number): PageSet {
  return encode(total ? [[0, total - 1]] : [])
}

export function toPageSet(sorted: number[]): PageSet {
  return encode(joinNeighbours(sorted.map((page) => [page, page])))
}

export function* pagesIn(set: PageSet): Generator<number> {
  for (const [first, last] of decode(set)) for (let page = first; page <= last; page++) yield page
}

export function firstPage(set: PageSet): number | undefined {
  return decode(set)[0]?.[0]
}

export function firstPageAfter(set: PageSet, page: number): number | undefined {
  const range = decode(set).find(([, last]) => last > page)
  return range && Math.max(range[0], page + 1)
}

export function lastPage(set: PageSet): number | undefined {
  return decode(set).at(-1)?.[1]
}

export function hasPage(set: PageSet, page: number): boolean {
  return decode(set).some(([first, last]) => first <= page && page <= last)
}

export function countPages(set: PageSet): number {
  return decode(set).reduce((sum, [first, last]) => sum + last - first + 1, 0)
}

export function without(set: PageSet, sorted: number[]): PageSet {
  const ranges: Range[] = []
  let at = 0
  for (let [first, last] of decode(set)) {
    for (let page = sorted[at]; page !== undefined && page <= last; page = sorted[++at]) {
      if (page > first) ranges.push([first, page - 1])
      first = Math.max(first, page + 1)
    }
    if (first <= last) ranges.push([first, last])
  }
  return encode(ranges)
}

export function union(...sets: PageSet[]): PageSet {
  return encode(joinNeighbours(sets.flatMap(decode).sort((a, b) => a[0] - b[0])))
}

function joinNeighbours(sorted: Range[]): Range[] {
  const ranges: Range[] = []
  for (const [first, last] of sorted) {
    const previous = ranges.at(-1)
    if (previous && first <= previous[1] + 1) previous[1] = Math.max(previous[1], last)
    else ranges.push([first, last])
  }
  return ranges
}

/** One pass of the engine asks about the same sets for each Job, and a long set takes milliseconds to decode. */
const decoded = new Map<PageSet, readonly Range[]>()

function remember(set: PageSet, ranges: readonly Range[]): readonly Range[] {
  if (set.length <= SHORT_SET_LENGTH) return ranges
  if (decoded.size === MAX_REMEMBERED_SETS) decoded.clear()
  decoded.set(set, ranges)
  return ranges
}

function decode(set: PageSet): readonly Range[] {
  return decoded.get(set) ?? remember(set, set.startsWith(BITS) ? parseBitmap(set) : parseRanges(set))
}

function parseBitmap(set: PageSet): Range[] {
  const bitmap = Buffer.from(set.slice(BITS.length), 'base64').subarray(0, MAX_PAGES / 8 + 1)
  const ranges: Range[] = []
  for (let page = 0; page < bitmap.length * 8; page++) {
    if (!((bitmap[page >> 3] ?? 0) & (1 << (page & 7)))) continue
    const previous = ranges.at(-1)
    if (previous?.[1] === page - 1) previous[1] = page
    else ranges.push([page, page])
  }
  return ranges
}

function parseRanges(set: PageSet): Range[] {
  const ranges = (set ? set.split(',') : []).map((range): Range => {
    const [first = 0, last = first] = range.split('-').map((page) => Math.min(Number(page), MAX_PAGES))
    return [first, Math.max(first, last)]
  })
  // A set that was edited by hand may overlap itself many times over.
  return joinNeighbours(ranges.sort((a, b) => a[0] - b[0]))
}

function encode(ranges: Range[]): PageSet {
  const bytes = ((ranges.at(-1)?.[1] ?? 0) >> 3) + 1
  const longest = Math.max(SHORT_SET_LENGTH, (bytes * 4) / 3)
  // No range takes fewer than two characters with its comma, so more than this many need not be spelt out to be too long.
  const listed = ranges
    .slice(0, longest / 2 + 2)
    .map(([first, last]) => (first === last ? first : `${first}-${last}`))
    .join(',')
  if (listed.length <= longest) return listed
  const bitmap = Buffer.alloc(bytes)
  for (const [first, last] of ranges) {
    for (let page = first; page <= last; page++) bitmap[page >> 3] = (bitmap[page >> 3] ?? 0) | (1 << (page & 7))
  }
  const set = BITS + bitmap.toString('base64')
  remember(set, ranges)
  return set
}
