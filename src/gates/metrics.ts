// Finds the metrics that a query reads, with Prometheus' own parser. Only a batch with such a gate loads this file.
import { parser } from '@prometheus-io/lezer-promql'

type Node = ReturnType<typeof parser.parse>['topNode']

export interface Metric {
  /** As the query spells it. */
  name: string
  /** Queries that all return a sample if the server lacks the metric. The cheapest is first. */
  absenceQueries: string[]
}

/** Prometheus has these only while an alert is pending or firing. */
const ALERT_METRICS = ['ALERTS', 'ALERTS_FOR_STATE']
const ABSENCE_FUNCTION = /^absent(_over_time)?\s*\(/
const unquote = (text: string): string => text.replace(/^(["'`])(.*)\1$/s, '$2')

/** The metrics without which the query would be quiet whatever happens. Those inside `absent()` make it fire instead. */
export function findMetrics(query: string): Metric[] {
  const textOf = (node: Node | null | undefined): string => (node ? query.slice(node.from, node.to) : '')
  const selectors: Node[] = []
  let isPromql = true
  parser.parse(query).iterate({
    enter({ type, node }) {
      if (type.isError) isPromql = false
      if (type.name === 'VectorSelector') selectors.push(node)
      return !(type.name === 'FunctionCall' && ABSENCE_FUNCTION.test(textOf(node)))
    },
  })

  /** The name is written before the braces, quoted inside them, or as the label `__name__`. */
  function nameOf(selector: Node): string {
    const matchers = selector.getChild('LabelMatchers')
    const byLabel = ['UnquotedLabelMatcher', 'QuotedLabelMatcher']
      .flatMap((type) => matchers?.getChildren(type) ?? [])
      .find((one) => unquote(textOf(one.firstChild)) === '__name__' && textOf(one.getChild('MatchOp')) === '=')
    return textOf(selector.getChild('Identifier') ?? matchers?.getChild('QuotedLabelName') ?? byLabel?.lastChild)
  }

  function toMetric(selector: Node): Metric {
    const name = nameOf(selector)
    const isRange = selector.parent?.name === 'MatrixSelector'
    const range = isRange ? query.slice(selector.to, selector.parent?.to).trim() : ''
    const anySeries = name === unquote(name) ? name : `{__name__=${name}}`
    // A large metric is costly to read whole, so the series that the query reads anyway are looked for first.
    const asked = [...new Set([textOf(selector), anySeries])]
    const absenceQueries = asked.map((one) => (range ? `absent_over_time(${one}${range})` : `absent(${one})`))
    return { name: unquote(name), absenceQueries }
  }

  const metrics = isPromql ? selectors.map(toMetric) : findInOtherDialect(query)
  const needed = metrics.filter(({ name }) => name && !ALERT_METRICS.includes(name))
  return [...new Map(needed.map((metric) => [metric.name, metric])).values()]
}

const SKIPPED_TEXT = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`[^`]*`|#.*/g
const BEFORE_LABELS_RANGE_OR_COMPARISON = /(?<![\w:.])[a-z_][\w:.]*(?=\s*(?:[{[<>]|==))/gi
/** `WITH` defines names that are no metrics, and without a parse tree the reach of `absent` is unknown. */
const CANNOT_TELL = /\b(with|absent|absent_over_time)\s*\(/i
const KEYWORDS = /^(and|or|unless|bool|atan2|default|if|ifnot|keep_metric_names|group_left|group_right)$/i

/** The parser does not know dialects such as MetricsQL. There, only a name that can be nothing but a metric counts. */
function findInOtherDialect(query: string): Metric[] {
  const bare = query.replace(SKIPPED_TEXT, '""')
  const names = CANNOT_TELL.test(bare) ? [] : (bare.match(BEFORE_LABELS_RANGE_OR_COMPARISON) ?? [])
  return names.filter((name) => !KEYWORDS.test(name)).map((name) => ({ name, absenceQueries: [`absent(${name})`] }))
}
