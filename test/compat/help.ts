/** Reads `-o, --output json|yaml  Text`, and also yargs's own `-o, --output  Text  [string] [choices: "json", "yaml"]`. */
export function describeHelp(help: string): string[] {
  // yargs shows a flag with a one-letter name in its short form alone.
  const entries = help.replace(/^ {2}-(\w)(?!,)/gm, '  -$1, --$1').split(/\n(?= {2}-\w, --| {2}(?: {4})?--\w|\S)/)
  return entries.flatMap((entry) => {
    const [, short, flag, placeholder] = /^ +(?:(-\w), )?(--[\w-]+)(?:[ =](\S+))?/.exec(entry) ?? []
    if (!flag) return []
    const takesValue = placeholder || /\[(string|number|array|choices:)/.test(entry)
    const choices = /^[a-z]+(\|[a-z]+)+$/.test(placeholder ?? '')
      ? placeholder?.split('|')
      : /\[choices:([^\]]*)\]/.exec(entry)?.[1]?.match(/[\w-]+/g)
    return [
      `${flag} ${takesValue ? 'takes a value' : 'is a switch'}`,
      ...(short ? [`${flag} is also ${short}`] : []),
      ...(choices ?? []).map((choice) => `${flag} accepts ${choice}`),
    ]
  })
}
