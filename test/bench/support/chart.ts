import { number } from './figures.ts'

const [WIDTH, ROW, LABELS, MAX_BAR_LENGTH, TOP] = [720, 30, 190, 440, 44]

/** A bar chart as SVG, on a background of its own so that it reads on a light page and a dark one. */
export function barChart(title, bars) {
  const most = Math.max(...bars.map(({ value }) => value))
  const height = TOP + bars.length * ROW + 10
  const rows = bars.flatMap(({ label, value, ours }, index) => {
    const y = TOP + index * ROW
    const length = Math.max(2, Math.round((value / most) * MAX_BAR_LENGTH))
    return [
      `<text x="${LABELS - 10}" y="${y + 15}" text-anchor="end">${label}</text>`,
      `<rect x="${LABELS}" y="${y}" width="${length}" height="20" fill="${ours ? '#1f6feb' : '#8c959f'}"/>`,
      `<text x="${LABELS + length + 8}" y="${y + 15}">${number(value)}</text>`,
    ]
  })
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" width="${WIDTH}" font-family="sans-serif" font-size="14" fill="#1f2328">`,
    `<title>${title}</title>`,
    `<rect width="${WIDTH}" height="${height}" rx="6" fill="#ffffff"/>`,
    `<text x="16" y="26" font-weight="bold">${title}</text>`,
    ...rows,
    '</svg>\n',
  ].join('\n')
}
