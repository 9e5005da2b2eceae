package decode_test

import (
	"fmt"
	"strings"
	"testing"
)

const (
	firstJSON  = `{"id": 9007199254740993, "Day": "2026-01-31", "amount": 1.250, "note": "a\n\ud83d\ude00"}`
	secondJSON = `{"day":"2026-02-01","id":2.0,"extra":[{"a":"}"}]}`
	firstRow   = ":9007199254740993|2026-01-31|1.25|a\n😀"
	secondRow  = ":2|2026-02-01|∅|∅"
)

func TestJSONLayouts(t *testing.T) {
	array := "[\n" + firstJSON + ",\n" + secondJSON + "\n]"
	lines := "\ufeff" + firstJSON + "\r\n\r\n" + secondJSON
	equal(t, wantRows(t, orders, file("a.csv", lines), "1"+firstRow, "3"+secondRow).Unused, []string{"extra"})
	wantRows(t, orders, file("a.json", strings.ReplaceAll(firstJSON, ", ", ",\n")+"\n"+secondJSON), "1"+firstRow, "5"+secondRow)
	wantRows(t, orders, file("a.json", array), "1"+firstRow, "2"+secondRow)
	wantRows(t, orders, file("a.json", " [ ] "))

	const nested = orders + ", read: {records: data.orders}"
	document := `{"n": 2, "skip": {"orders": 1}, "data": {"orders": ` + array + `, "more": true}, "next": null}`
	wantRows(t, nested, file("a.json", document), "1"+firstRow, "2"+secondRow)
	wantRows(t, nested, file("a.jsonl", lines), "1"+firstRow, "3"+secondRow)
	wantRejection(t, orders, file("a.json", document), "`records: data.orders`")
	wantRejection(t, nested, file("a.json", `{"errors": "forbidden"}`), "`records`")
	wantRejection(t, nested, file("a.json", document[:len(document)-1]), "truncated")
}

func TestDocumentMayBeLargerThanARecord(t *testing.T) {
	record := `{"day": "2026-01-31", "pad": "` + strings.Repeat("x", 1<<20) + `"}`
	f := file("a.json", `{"orders": [`+strings.Repeat(record+",", 17)+record+`]}`)
	rows, _, err := read(t, table(t, orders+", read: {records: orders}"), f)
	equal(t, err, nil)
	equal(t, len(rows), 18)
	wantRejection(t, orders, f, "16 MiB", "`records`")
}

func TestJSONLinesAreCountedAcrossEveryBufferBoundary(t *testing.T) {
	var content strings.Builder
	var want []string
	for i, line := 0, 1; i < 3000; i++ {
		blank, inner := i%4, i%3
		content.WriteString(strings.Repeat("\r\n", blank) + `{"day":` + strings.Repeat("\r\n", inner) + `"2026-01-31"}` + strings.Repeat(" ", i%7) + "\r\n")
		want = append(want, fmt.Sprintf("%d:2026-01-31", line+blank))
		line += blank + inner + 1
	}
	wantRows(t, "day: day, columns: {day: date}", file("a.jsonl", content.String()), want...)
}

func TestDottedPathsAndJSONB(t *testing.T) {
	const settings = `day: day, columns: {day: date, city: {type: text, from: [ship.city, bill.0.city]}, doc: jsonb}`
	content := `{"day": "2026-01-31", "ship": {"City": "Oslo"}, "doc": {"a": [1]}}
{"day": "2026-01-31", "ship": null, "bill": [{"city": 7}], "doc": "12"}
{"day": "2026-01-31", "ship.city": "", "doc": {"a": "\u0000"}}
{"day": "2026-01-31", "ship": {"city": "\ud800"}, "doc": [1e999999]}
{"ship": {"city": "a", "CITY": "b"}}`
	wantRows(t, settings, file("a.jsonl", content), `1:2026-01-31|Oslo|{"a": [1]}`, `2:2026-01-31|7|"12"`,
		"3:2026-01-31||∅ !doc", "4:2026-01-31|∅|∅ !city !doc", "5:∅|∅|∅ !day !city")
}

func TestBrokenJSONIsRejected(t *testing.T) {
	for content, phrase := range map[string]string{
		firstJSON + "\n" + secondJSON[:20]:                "line 2: the JSON is truncated",
		firstJSON + "\n{\"id\": NaN}":                     "line 2: the record is not valid JSON",
		"[" + firstJSON:                                   "truncated",
		"[" + firstJSON + ",]":                            "line 2",
		"[" + firstJSON + ", 7]":                          "line 2: the record is not a JSON object",
		"[" + firstJSON + "] x":                           "line 1",
		"{\"day\": \"\xe9\"}":                             "`encoding`",
		`{"day": 1, "day": 2}`:                            "matches both",
		`{"day":` + strings.Repeat("[", 1000):             "limit of 100",
		"{" + strings.Repeat(`"a":1,`, 1000) + `"day":1}`: "1,000 columns",
	} {
		wantRejection(t, orders, file("a.json", content), phrase)
	}
}

func TestCommentOrFenceInJSONIsNamed(t *testing.T) {
	const one = `{"day": "2026-01-31", "items": [{"url": "http://a/#b"}]}`
	for foreign, phrase := range map[string]string{
		"// exported today\n": "comment", "# a 12\" [pipe\n": "comment", "/* two\n} lines */": "comment", "```json\n": "code fence", "~~~\n": "code fence",
	} {
		// Each ^ is a place for it.
		for _, c := range []struct{ name, read, layout string }{
			{"a.jsonl", "", "^" + one + " ^\n^" + one + "\n^"},
			{"a.NDJSON", "each: items", "\ufeff\n^" + one + "\n^"},
			{"a.txt", "format: json", "^" + one},
			{"a.json", "", `^[^{^"day"^: ^"2026-01-31"^, ^"n": [1 ^]^}^,^` + one + "^]^"},
			{"a.json", "records: data.orders", `^{^"n"^:^1 ^,^"data":^{"orders"^:^[^` + one + `^]^,^"more": 1}^}^`},
		} {
			settings, parts := "day: day, columns: {day: date}, read: {"+c.read+"}", strings.Split(c.layout, "^")
			_, _, err := read(t, table(t, settings), file(c.name, strings.Join(parts, "")))
			equal(t, err, nil)
			for i := 1; i < len(parts); i++ {
				wantRejection(t, settings, file(c.name, strings.Join(parts[:i], "")+foreign+strings.Join(parts[i:], "")), phrase)
			}
		}
	}
	wantRejection(t, orders, file("a.jsonl", "# nothing today\n"), "line 1: the file has a comment")
	wantRejection(t, orders, file("a.jsonl", one+"\n\n// a\n"), "line 3: the file has a comment")
	wantRejection(t, orders, file("a.json", "[\r\n"+one+",\r\n{\r\n// a\r\n}]"), "line 2: the file has a comment", "line 4 of the text")
	wantRows(t, orders, file("a.json", "# a title\n#,day\n1,2026-01-31\n"), "3:∅|2026-01-31|∅|∅")
}

func TestCommonFaultsInJSONAreNamed(t *testing.T) {
	for content, phrase := range map[string]string{
		`{"amount": NaN}`:                      "NaN or Infinity",
		`{"amount": -Infinity}`:                "NaN or Infinity",
		`{"id": 1, }`:                          "comma comes before a closing bracket",
		`{"tags": [1,]}`:                       "comma comes before a closing bracket",
		"[" + firstJSON + ",\n]":               "comma comes before a closing bracket",
		firstJSON + ",\n" + secondJSON:         "stray comma",
		`{'id': 1}`:                            "Python",
		`{"id": None}`:                         "Python",
		`{"note": "a` + "\n" + `{"u": "//a"}`:  "truncated",
		`{"note": "\#1", "day": "2026-01-31"}`: "not valid JSON",
	} {
		wantRejection(t, orders, file("a.json", content), phrase)
	}
}
