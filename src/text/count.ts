/** "1,204". Intl would do, but loading its data slows every start. */
export function formatCount(count: number): string {
  return String(count).replace(/\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ','))
}

/** "1 target", "1,204 objects", "2 batches". */
export function plural(count: number, noun: string): string {
  return `${formatCount(count)} ${count === 1 ? noun : pluralize(noun)}`
}

function pluralize(noun: string): string {
  if (/(s|x|z|ch|sh)$/.test(noun)) return `${noun}es`
  if (/[^aeiou]y$/.test(noun)) return `${noun.slice(0, -1)}ies`
  return `${noun}s`
}

/** "a, b and 3 more". */
export function firstFew(names: string[], max: number): string {
  const more = names.length > max ? ` and ${formatCount(names.length - max)} more` : ''
  return names.slice(0, max).join(', ') + more
}
