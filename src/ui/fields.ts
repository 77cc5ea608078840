/** A label and its lines, as "kubectl describe" shows them. With no lines, it is not shown. */
export type Field = [label: string, ...lines: string[]]

export const LABEL_WIDTH = 12

/** One row for each line. Only a field's first row has its label. */
export function fieldRows(fields: Field[]): { label: string; text: string }[] {
  return fields.flatMap(([label, ...lines]) =>
    lines.map((text, index) => ({ label: (index ? '' : `${label}:`).padEnd(LABEL_WIDTH), text })),
  )
}

export function fieldLines(fields: Field[]): string[] {
  return fieldRows(fields).map(({ label, text }) => label + text)
}
