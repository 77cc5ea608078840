// Expressions on which concur and the API server must agree. A unit test asks one, and an end-to-end test the other.

export const CONFIG_MAP = {
  data: {
    text: 'a😀b😀c',
    memory: '1.5Gi',
    size: '1GB',
    micro: '2020-01-01T00:00:00.123456+02:00',
    bad: '2021-02-30T00:00:00Z',
  },
}

const lines = (text: string): string[] => text.trim().split(/\n\s*/)

/** On Kubernetes 1.30, a search that starts at the end of the text is an error. */
export const SEARCHES_AT_THE_END = lines(`
  "abc".indexOf("") == 0 && "abc".lastIndexOf("") == 3 && "abc".indexOf("", 2) == 2 && "".indexOf("a") == -1
  "abc".indexOf("a", 3) == -1 && "abc".indexOf("a", 9) == -1
  "abc".lastIndexOf("a", 3) == -1 && "abc".lastIndexOf("a", 9) == -1
`)

export const HOLDING = lines(String.raw`
  ${SEARCHES_AT_THE_END.join('\n')}
  object.data.text.charAt(1) == "😀" && "ab".charAt(2) == ""
  object.data.text.indexOf("b") == 2 && object.data.text.indexOf("😀", 2) == 3 && "a".indexOf("z") == -1
  object.data.text.lastIndexOf("😀") == 3 && object.data.text.lastIndexOf("😀", 2) == 1
  object.data.text.substring(2) == "b😀c" && object.data.text.substring(1, 4) == "😀b😀" && "a".substring(1) == ""
  "ÀBc".lowerAscii() == "Àbc" && "àbC".upperAscii() == "àBC"
  "a.b.c".replace(".", "$&") == "a$&b$&c" && "aaa".replace("a", "b", 2) == "bba" && "aaa".replace("a", "b", 0) == "aaa"
  "a😀".replace("", "-") == "-a-😀-" && "ab".replace("", "-", 2) == "-a-b" && "".replace("", "-") == "-"
  "a,b,c".split(",", 2) == ["a", "b,c"] && "a,b".split(",", 0).size() == 0 && "a,b".split(",", -1) == ["a", "b"]
  "a😀".split("") == ["a", "😀"] && "".split(",") == [""] && ["a", "b"].join("-") == "a-b"
  " \t\u0085a b\u00a0\n".trim() == "a b" && "\ufeffa".trim() != "a"
  strings.quote("a\"\\\n\té") == "\"a\\\"\\\\\\n\\té\""
  "%s has %d, 100%%, %s".format(["a", -3, true]) == "a has -3, 100%, true"
  "%x %X %o %b %x".format([255, 255, 8, 5, "hi"]) == "ff FF 10 101 6869"
  "%f %.1f".format([1.5, 2.26]) == "1.500000 2.3"
  "%.2f".format([1234.5]) == "1,234.50"
  "abc 123 45".find("[0-9]+") == "123" && "abc".find("[0-9]") == "" && matches("abc", "^a")
  "1 22 333".findAll("[0-9]+") == ["1", "22", "333"] && "1 2 3".findAll("[0-9]", 2) == ["1", "2"]
  "baac".findAll("a*") == ["", "aa", ""] && "a".findAll("a", 0).size() == 0 && "a😀".findAll(".") == ["a", "😀"]
  [1, 2, 2].isSorted() && !["b", "a"].isSorted() && [duration("1s"), duration("1m")].isSorted()
  [1, 2, 3].sum() == 6 && [0.5, 0.25].sum() == 0.75 && [1u, 2u].sum() == 3u && [1].filter(n, n > 1).sum() == 0
  [duration("1m"), duration("1.5s")].sum() == duration("61.5s")
  [2, 1, 3].min() == 1 && ["b", "c", "a"].max() == "c" && [timestamp(2), timestamp(1)].min() == timestamp(1)
  [1, 2, 1].indexOf(1) == 0 && [1, 2, 1].lastIndexOf(1) == 2 && ["a"].indexOf("b") == -1
  [[1], [2]].indexOf([2]) == 1 && [{"a": 1}, {"a": 2}].indexOf({"a": 2}) == 1
  object.data.map(key, key).indexOf("absent") == -1 && object.data.map(key, size(key)).max() == 6
  sets.contains([1, 2, 3], [3, 1]) && !sets.contains([1], [1, 2]) && sets.equivalent([1, 2, 2], [2, 1])
  sets.intersects(["a", "b"], ["b"]) && !sets.intersects(["a"], ["b"]) && !sets.equivalent([1, 2], [1])
  quantity(object.data.memory) == quantity("1536Mi") && quantity("1k") != quantity("1Ki")
  quantity("200M").compareTo(quantity("0.2G")) == 0 && quantity("1").compareTo(quantity("1001m")) == -1
  quantity("1Gi").isGreaterThan(quantity("1G")) && quantity("999m").isLessThan(quantity("1"))
  quantity("50k").add(20).sub(quantity("100k")).sub(-50000).add(quantity("1e3")).asInteger() == 1020
  quantity("1.5G").isInteger() && !quantity("500m").isInteger() && !quantity("9999999999999999999999G").isInteger()
  quantity("2Gi").asInteger() == 2147483648 && quantity("250m").asApproximateFloat() == 0.25
  sign(quantity("-1m")) == -1 && sign(quantity("0")) == 0 && sign(quantity("+.5")) == 1
  quantity("0.1n") == quantity("1n") && quantity("-1e-12") == quantity("-1n") && quantity("9Ei") == quantity("10Ei")
  ["1", "1.", "1E", "1E3", "1e-3", "5u", "+1Ki"].all(text, isQuantity(text))
  !["", "1K", "1GB", "1 Gi", " 1", "1.2.3", "1e", "1ki", "three", "1e3m"].exists(text, isQuantity(text))
  timestamp(object.data.micro) > timestamp("2019-12-31T22:00:00Z") && timestamp(object.data.micro).getMilliseconds() == 123
  timestamp("2020-01-01T00:00:00.123456789-08:00").getHours() == 8
  int(timestamp("2020-01-01T00:00:01.9Z")) == 1577836801 && int(timestamp("1969-12-31T23:59:59.5Z")) == -1
  string(timestamp("2020-01-01T00:00:10.5Z")) == "2020-01-01T00:00:10.5Z" && string(timestamp(0)) == "1970-01-01T00:00:00Z"
  string(duration("1m1.5s")) == "61.5s" && duration(duration("1s")) == duration("1s") && timestamp(timestamp(1)) == timestamp(1)
  timestamp("2020-07-01T00:00:00Z").getDayOfYear() == 182 && timestamp("2021-01-01T23:59:59Z").getDayOfYear() == 0
  timestamp("2020-12-31T23:30:00Z").getDayOfYear("Europe/Berlin") == 0 && timestamp(0).getFullYear("-01:00") == 1969
  timestamp("2021-03-14T02:30:00Z").getHours("UTC") == 2 && timestamp("2021-07-01T00:00:00Z").getHours("Europe/Berlin") == 2
  timestamp(0).getMinutes("+05:45") == 45 && timestamp(0).getMinutes("Asia/Kolkata") == 30 && timestamp(0).getHours("02:00") == 2
  timestamp(0).getDayOfWeek("-08:00") == 3 && timestamp(0).getDate("-08:00") == 31 && timestamp(0).getDayOfMonth("-08:00") == 30
  timestamp(0).getMonth("-08:00") == 11 && timestamp(1).getSeconds("UTC") == 1 && timestamp(1).getMilliseconds("UTC") == 0
`)

/** These hold too, and Kubernetes has them from 1.34. */
export const HOLDING_SINCE_1_34 = lines(`
  [1, 2, 3].slice(1, 3) == [2, 3] && [1, 2].reverse() == [2, 1] && [10, 9].sort() == [9, 10]
  [2, 1, 2].distinct() == [2, 1] && lists.range(3) == [0, 1, 2]
  [[1], [2, 3]].flatten() == [1, 2, 3] && [[[1]], [[2]]].flatten(2) == [1, 2]
`)

export const FAILING = lines(`
  object.data.text.charAt(6) == ""
  object.data.text.substring(3, 2) == ""
  object.data.text.substring(6) == ""
  object.data.text.indexOf("a", -1) == 0
  object.data.text.find(object.data.size + "(") == ""
  (object.data.size + "%s").format([]) == ""
  object.data.filter(key, false).min() == ""
  [9223372036854775807, size(object.data)].sum() == 0
  quantity(object.data.size).isInteger()
  quantity(object.data.memory).add(quantity("1m")).asInteger() == 0
  timestamp(object.data.bad) == timestamp(0)
  timestamp(object.data.micro.substring(0, 23)) == timestamp(0)
  timestamp(0).getHours(object.data.size) == 0
`)
