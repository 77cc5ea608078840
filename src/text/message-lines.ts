// A server's or a command's message may have several lines.

/** The later lines are indented, so that none can pass for one of concur's own. They still need `safeLine`. */
export function messageLines(message: string, indent: string): string[] {
  const [first = '', ...rest] = message.trimEnd().replaceAll('\t', '    ').split(/\r?\n/)
  return [first, ...rest.map((line) => indent + line)]
}

/** For a place that has room for one line. */
export function foldLines(message: string): string {
  return message
    .split(/[\n\t]/)
    .map((line) => line.trim())
    .filter(Boolean)
    .join(' ')
}
