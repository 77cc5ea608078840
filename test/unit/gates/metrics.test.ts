import assert from 'node:assert/strict'
import { suite } from 'uvu'
import { findMetrics } from '../../../src/gates/metrics.ts'

const test = suite("a query's metrics")

test('they are the names of its selectors, but for alerts, patterns and what absent() reads', () => {
  const cases = {
    'upp == 1': ['upp'],
    'sum by (job) (rate(a:b{code=~"5.."}[5m] offset 1h)) / on (job) group_left (team) c > c # d': ['a:b', 'c'],
    '{__name__="a"} or {"b.c", "d"="e"} or {"__name__"=`f`}': ['a', 'b.c', 'f'],
    'label_replace(a, "b", "$1", "c", "(.*)")': ['a'],
    'ALERTS{severity="critical"} or ALERTS_FOR_STATE or {__name__="ALERTS"}': [],
    '{__name__=~"errors_total"} > 0 or {job="a"} or vector(1)': [],
    'absent(a) or absent_over_time(sum(b)[5m:]) or c == 0': ['c'],
    // MetricsQL
    'range_avg(a{b="c<"}) > 1 or d[5m] default 0 or abs(e) keep_metric_names > 1': ['a', 'd'],
    'WITH (f = a{b="c"}) f > 1': [],
  }
  for (const [query, names] of Object.entries(cases))
    assert.deepEqual(
      findMetrics(query).map(({ name }) => name),
      names,
      query,
    )
})

test('a metric is looked for as far back as the query looks, and with any labels', () => {
  assert.deepEqual(
    findMetrics('increase(a{b="c"}[1h]) > d or {"e.f"}').map(({ absenceQueries }) => absenceQueries),
    [
      ['absent_over_time(a{b="c"}[1h])', 'absent_over_time(a[1h])'],
      ['absent(d)'],
      ['absent({"e.f"})', 'absent({__name__="e.f"})'],
    ],
  )
})

test.run()
