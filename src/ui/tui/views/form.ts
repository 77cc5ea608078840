import { faint, fit, type Line, strong, toned, wrapped } from '../line.ts'
import { inside, type TextField, type View } from '../view.ts'

export interface FormField extends TextField {
  label: string
  /** The text shown while the field is empty. */
  placeholder: string
  help: string
}

export interface Form {
  fields: FormField[]
  command(): string
  onSubmit(): void
}

const LABEL_WIDTH = 15

export function formView({ fields, command, onSubmit }: Form): View {
  let at = 0
  const move = (by: number): void => {
    at = (at + by + fields.length) % fields.length
  }

  function row({ label, text, placeholder }: FormField, active: boolean, width: number): Line {
    const room = Math.max(2, width - LABEL_WIDTH - 3)
    const typed = active && text.length > room ? `…${[...text].slice(1 - room).join('')}` : text
    const name = fit([active ? toned('accent', label) : label], LABEL_WIDTH)
    return [active ? '› ' : '  ', ...name, strong(typed), active ? '▏' : '', text ? '' : faint(`(${placeholder})`)]
  }

  return {
    title: () => 'pace',
    field: () => fields[at],
    hint: () => [faint(fields[at]?.help ?? '')],
    bindings: () => [
      { keys: ['tab', 'down'], label: 'next', help: 'The next field', run: () => move(1) },
      { keys: ['shift-tab', 'up'], help: 'The field before', run: () => move(-1) },
      { keys: ['enter'], label: 'see the plan', help: 'Make the plan; nothing is changed yet', run: onSubmit },
    ],
    draw(size) {
      const { width, height } = inside(size)
      const rows = fields.map((field, index) => row(field, index === at, width))
      const lines = [...rows, [], ...wrapped('faint', `$ ${command()}`, width)].slice(Math.max(0, at + 1 - height))
      return [[{ ...size, title: [strong('How, and how fast?')], lines }]]
    },
  }
}
