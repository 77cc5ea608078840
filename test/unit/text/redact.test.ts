import assert from 'node:assert/strict'
import { suite } from 'uvu'
import { redact } from '../../../src/text/redact.ts'

const test = suite('redact')

test("an input's values are hidden in each spelling, and the rest stays", () => {
  const input = {
    kind: 'Pod',
    env: [{ name: 'PASS', value: 'se"cr<et\n2' }],
    pin: 1234,
    short: 'is',
    data: 'aHVudGVyMg==',
  }
  const cases = {
    'Pod PASS is "is", not this': 'Pod PASS is "<hidden>", not this',
    'map[name:PASS value:se"cr<et\n2]': 'map[name:PASS value:<hidden>]',
    'Invalid value: "se\\"cr<et\\n2"': 'Invalid value: "<hidden>"',
    '{"value":"se\\"cr\\u003cet\\n2"}': '{"value":"<hidden>"}',
    'pin 1234 is not 912345': 'pin <hidden> is not 912345',
    'weak password hunter2': 'weak password <hidden>',
    'data c2UiY3I8ZXQKMg==': 'data <hidden>',
  }
  for (const [message, expected] of Object.entries(cases)) assert.equal(redact(message, input), expected)
})

test.run()
