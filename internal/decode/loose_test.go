package decode_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/decode"
)

const rowOne = "2:1|2026-01-31|2.00|"

func withNote(note string) decode.File { return file("a.csv", header+"1,2026-01-31,2,"+note+"\n") }

// faultsOf returns what is said of a file's bad rows.
func faultsOf(t *testing.T, settings string, f decode.File) string {
	t.Helper()
	var messages []string
	must(decode.Read(t.Context(), table(t, settings), f, func(row *decode.Row) error {
		for _, fault := range row.Faults {
			messages = append(messages, fault.Message)
		}
		return nil
	}))
	return strings.Join(messages, "\n")
}

func says(t *testing.T, text any, phrase string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(text), phrase) {
		t.Errorf("%q lacks %q", text, phrase)
	}
}

func TestWrappingsAndSpacesBeforeQuotesAreNoData(t *testing.T) {
	for written, want := range map[string]string{
		`="007"`: "007", `"=""007"""`: "007", `="a,b"`: "a,b", `=""`: "∅", `"="""""`: "∅", ` "tea"`: "tea", `  "a,""b""" `: `a,"b"`, ` ="007"`: "007",
		`=1+2`: "=1+2", `="a"&"b"`: `="a"&"b"`, `"=""a""&""b"""`: `="a"&"b"`, ` "5 inch`: ` "5 inch`, ` "a" b`: ` "a" b`, ` tea`: " tea", `"="""`: `="`,
	} {
		wantRows(t, orders, withNote(written), rowOne+want)
	}
	wantRows(t, orders, file("a.csv", header+`="1",="2026-01-31",'2.00',a`+"\n2,2026-01-31,'-10.68,b\n"), rowOne+"a", "3:2|2026-01-31|-10.68|b")
	wantRows(t, orders+", read: {quote: none}", withNote(`="007"`), rowOne+`="007"`)
	// A stray quote swallows no row.
	wantRows(t, orders, withNote(" \"5\n2,2026-01-31,3,7\""), rowOne+` "5`, `3:2|2026-01-31|3.00|7"`)
}

func TestSpaceAfterEveryDelimiterIsNoDataIfTheHeaderHasIt(t *testing.T) {
	const rows = "1, 2026-01-31, 2,  a\n2, 2026-01-31, , \n3, 2026-01-31, 2, \"b,\nc\"\n"
	wantRows(t, orders, file("a.csv", "id, day, amount, \"note\"\n"+rows), rowOne+" a", "3:2|2026-01-31|∅|∅", "4:3|2026-01-31|2.00|b,\nc")
	wantRows(t, orders, file("a.csv", "id,day, amount,note\n1,2026-01-31, 2, a\n"), rowOne+" a")
}

func TestRepeatOfTheHeaderIsNoRow(t *testing.T) {
	for _, header := range []string{header, "\ufeff" + header, "\ufeff\"id\",\"day\",\"amount\",\"note\"\r\n", "id, day, amount, note\n"} {
		wantRows(t, orders, file("a.csv", header+"1,2026-01-31,2,a\n"+header+"2,2026-01-31,2,note\n"), rowOne+"a", "4:2|2026-01-31|2.00|note")
	}
	wantRows(t, orders, file("a.csv", header+"day,id,amount,note\n"), "2:∅|∅|∅|note !id !day !amount")
}

func TestTidyStripsTextInEveryFormat(t *testing.T) {
	const tidy = orders + ", read: {tidy: true}"
	wantRows(t, tidy, withNote("\" a b\t\""), rowOne+"a b")
	wantRows(t, tidy, withNote("  "), rowOne+"∅")
	wantRows(t, tidy, file("a.jsonl", "\n"+`{"id": 1, "day": "2026-01-31", "amount": 2, "note": " a\n "}`), rowOne+"a\n")
}

func TestValueOfAHiveFolderIsDecoded(t *testing.T) {
	const settings = `day: day, columns: {day: date, shop: {type: text, from_path: "[=-]([^/]+)"}}`
	for path, want := range map[string]string{
		"shop=a%2Fb%20%C3%A9+/a.csv": "a/b é+", "shop=__HIVE_DEFAULT_PARTITION__/a.csv": "∅", "shop=100%/a.csv": "100%", "shop=%FF/a.csv": "%FF",
		"shop-a%2Fb/a.csv": "a%2Fb", "shop=a%2Fb.csv": "a%2Fb.csv",
	} {
		wantRows(t, settings, file(path, "day\n2026-01-31\n"), "2:2026-01-31|"+want)
	}
	wantRows(t, settings+", key: [shop]", file("shop=a%2Fb%20/a.csv", "day\n2026-01-31\n"), "2:2026-01-31|a/b")
}

func TestDelimiterOfSeveralCharacters(t *testing.T) {
	for _, delimiter := range []string{"~|~", "||", ", ", "¦¦", "=;"} {
		content := strings.ReplaceAll(header+"1,2026-01-31,2,~|a\n2,2026-01-31,,\"b,\"\n", ",", delimiter)
		wantRows(t, fmt.Sprintf("%s, read: {delimiter: %q}", orders, delimiter), file("a.csv", content), rowOne+"~|a", "3:2|2026-01-31|∅|b"+delimiter)
	}
}

const escaping = orders + `, read: {escape: "\\"}`

func TestEscapeMakesTheNextCharacterPlain(t *testing.T) {
	for written, want := range map[string]string{
		`"a \"big\" pot"`: `a "big" pot`, `a\,b\\`: `a,b\`, `"a\\"`: `a\`, `"a""b"`: `a"b`, `\"a`: `"a`, `\N`: "∅", `\\N`: `\N`, `\,\,`: ",,", ` "a\""`: `a"`,
	} {
		equal(t, wantRows(t, escaping, withNote(written), rowOne+want).Warnings, nil)
	}
	wantRows(t, escaping, withNote("a\\\nb\\\r\nc\n2,2026-01-31,2,d"), rowOne+"a\nb\r\nc", "5:2|2026-01-31|2.00|d")
	controls := wantRows(t, escaping, withNote(`a\nb\r\tc\\n`+"\n2,2026-01-31,2,"+`"d\ne"`+"\n3,2026-01-31,2,f"),
		rowOne+"a\nb\r\tc\\n", "3:2|2026-01-31|2.00|d\ne", "4:3|2026-01-31|2.00|f")
	equal(t, controls.Warnings, nil)
	says(t, wantRows(t, escaping, withNote(`a\qb`), rowOne+"aqb").Warnings, "read as that letter")
	wantRejection(t, escaping, file("a.csv", clean+`3,2026-01-31,2,a\`), "line 4", "cut short")
	wantRejection(t, escaping, withNote(`"a\"`), "never closed")
}

func TestLooseRecordsSurviveEveryBufferBoundary(t *testing.T) {
	const header, rows = "id~~ day~~ amount~~ note\n", "1~~ 2026-01-31~~ =\"2\"~~ \"a\\\"\"\r\n2~~ 2026-01-31~~ 2~~ \\~~\\\r\nb\r\n"
	settings := table(t, orders+`, read: {escape: "\\", delimiter: "~~"}`)
	for shift := range len(rows) + 1 {
		title := strings.Repeat("x", 128<<10-len(header)-1-shift) + "\n"
		got, _, err := read(t, settings, file("a.csv", title+header+rows))
		must(0, err)
		equal(t, got, []string{`3:1|2026-01-31|2.00|a"`, "4:2|2026-01-31|2.00|~~\r\nb"})
	}
}

func TestMatchingLinesAreLeftOutAndCounted(t *testing.T) {
	const settings = orders + `, read: {skip_matching: '^[#(]|^Subtotal', footer: ^T, totals: {count: '^T,(\d+)'}}`
	content := header + "(no.),,(EUR),,\n# it's 5\" and \"long\n1,2026-01-31,2,\"a\n# b\"\nSubtotal,,2\n2,2026-01-31,2,#\nT,2\n# end"
	equal(t, wantRows(t, settings, file("a.csv", content), "4:1|2026-01-31|2.00|a\n# b", "7:2|2026-01-31|2.00|#").Skipped, 3)
	// They have no say in how wide a row is.
	wantRows(t, orders+", read: {skip_matching: ^#}", file("a.csv", header+"#,,,\n1,2026-01-31,2,a,\n#"), "3:1|2026-01-31|2.00|a")
	wantRows(t, orders+", read: {skip_matching: ^#, header: false}", file("a.csv", "#a,b,c,d\n1;2026-01-31;2;a\n"), rowOne+"a")
}

func TestShortRowsEndInNulls(t *testing.T) {
	content := header + "1,2026-01-31,2\n2,2026-01-31,3,a\n3,2026-01-31\n4\n5,2026-01-31,1,a,b\n"
	wantRows(t, orders+", read: {short_rows: true}", file("a.csv", content),
		rowOne+"∅", "3:2|2026-01-31|3.00|a", "4:3|2026-01-31|∅|∅", "5:4|∅|∅|∅ !day", "6:∅|∅|∅|∅ !field_count")
}

func TestRefusalNamesTheCauseAndItsSetting(t *testing.T) {
	for _, note := range []string{`"a \"big\" pot"`, `"5\""`} {
		wantRejection(t, orders, withNote(note), "line 2: column note", "backslash", "`escape")
	}
	wantRejection(t, orders, withNote(`"a "big" pot"`), "line 2: column note", "not doubled")
	for line, setting := range map[string]string{
		`1,2026-01-31,2,a\,b`: "`escape", "1,2026-01-31,2": "`short_rows", "1,2026-01-31,n/a,": "`nulls`", "1,--,2,": "`nulls`", "1,2026-01-31,#DIV/0!,": "`nulls`",
		"1,2026-01-31,12.50 DR,": "`sql`", "1,2026-01-31,5%,": "`sql`",
		"Total,,15.50,": "`footer` or `skip_matching`", "(no.),(date),(EUR),": "`skip_matching`", "# 2 rows": "`skip_matching`", "Summe,,15.50": "`footer`",
	} {
		says(t, faultsOf(t, orders, file("a.csv", clean+line+"\n")), setting)
	}
	equal(t, faultsOf(t, orders, file("a.csv", clean+"3,2026-01-31,much,\n")), `"much" is not a number`)
}

// FuzzEscapedRoundTrip checks that any text comes back, quoted or not, behind a long delimiter.
func FuzzEscapedRoundTrip(f *testing.F) {
	f.Add("a\"b\\", " =\"c\"~|\r\nd")
	settings := table(f, `day: day, columns: {day: date, a: text, b: text}, read: {escape: "\\", delimiter: "~|~"}`)
	escaper := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "~", `\~`, "|", `\|`, "\r", "\\\r", "\n", "\\\n")
	f.Fuzz(func(t *testing.T, a, b string) {
		a, b = strings.ToValidUTF8(strings.ReplaceAll(a, "\x00", ""), "")+".", "."+strings.ToValidUTF8(strings.ReplaceAll(b, "\x00", ""), "")
		content := "a~|~day~|~b\n" + escaper.Replace(a) + `~|~2026-01-31~|~"` + escaper.Replace(b) + "\"\n"
		var got []string
		must(decode.Read(t.Context(), settings, file("a.csv", content), func(row *decode.Row) error {
			got = append(got, string(row.Field(1)), string(row.Field(2)))
			return nil
		}))
		equal(t, got, []string{a, b})
	})
}
