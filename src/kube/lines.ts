import { StringDecoder } from 'node:string_decoder'

/** The whole lines that each piece of a stream completes. A last line with no newline was cut off, and is dropped. */
export async function* wholeLines(stream: AsyncIterable<Buffer>): AsyncGenerator<string[]> {
  const decoder = new StringDecoder()
  let rest = ''
  for await (const piece of stream) {
    const lines = decoder.write(piece).split('\n')
    lines[0] = rest + lines[0]
    rest = lines.pop() ?? ''
    yield lines.filter(Boolean)
  }
}
