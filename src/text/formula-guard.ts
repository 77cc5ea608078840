// A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.

/** A cell that has apostrophes there already gets one more, so that removing one always gives the text back. */
const FORMULA = /^'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])/

export function guardFormula(cell: string): string {
  return FORMULA.test(cell) ? `'${cell}` : cell
}

export function unguardFormula(cell: string): string {
  return cell.startsWith("'") && FORMULA.test(cell) ? cell.slice(1) : cell
}
