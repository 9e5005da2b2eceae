package decode_test

import (
	"compress/gzip"
	"fmt"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/hold"
)

const (
	readTotals = `, read: {footer: ^TRAILER, nulls: [NULL], totals: {count: '^TRAILER[,;]([^,;]*)', sum: {amount: '^TRAILER[,;][^,;]*[,;](.*)'}}}`
	totalled   = orders + readTotals
)

// withAmounts is a file with a record for each amount.
func withAmounts(trailer string, amounts ...string) decode.File {
	content := []byte("id;day;amount;note\n")
	for i, amount := range amounts {
		content = fmt.Appendf(content, "%d;2026-01-31;%s;\n", i+1, amount)
	}
	return file("a.csv", string(content)+trailer)
}

func TestTotalsAgreeInAnySpelling(t *testing.T) {
	for trailer, amounts := range map[string][]string{
		"TRAILER;0;0":                             {},
		"TRAILER;2;0.3":                           {"0.10", "0.20"},
		"TRAILER;000002;+000000001234.500\r\n":    {"1,234.00", "0.5"},
		"TRAILER;2;\"1.234,50 €\";;\n":            {"1234", "0,5"},
		"\n;;;\nTRAILER; 2 ; 1 234,5 \n\x1a":      {"1234.25", "0.25"},
		"TRAILER;2;1.234":                         {"1233,50", "0,50"},
		"TRAILER;2;1,234":                         {"1233.50", "0.50"},
		"TRAILER;2;1.235":                         {"1234", "1"},
		"TRAILER;2;12.000":                        {"5", "7"},
		"TRAILER;2;1.002,50":                      {"1.001", "1,50"},
		"TRAILER;2;-7.5":                          {"(10.00)", "2.50"},
		"TRAILER;2;0007.50-":                      {"-10", "2.50"},
		"TRAILER;4;1.5":                           {"", " ", "NULL", "1.5"},
		"TRAILER;2;3":                             {"1.5", "1,5"},   // the second is a bad row
		"TRAILER;2;1.505":                         {"0.5", "1.005"}, // and this one
		"TRAILER;2;2":                             {"1", "1;extra"},
		"TRAILER;2;1e3":                           {"5e2", "500"},
		"TRAILER;2;200000000000000000000000.01":   {"199999999999999999999999.99", "0.02"},
		"TRAILER;1.000;1000":                      strings.Fields(strings.Repeat("1 ", 1000)),
		"TRAILER;10;9999999999999999990":          strings.Fields(strings.Repeat("999999999999999999 ", 10)),
		"TRAILER\nby \"Zo\xeb\n\"\nTRAILER;1;7\n": {"7"},
	} {
		rows, report, err := read(t, table(t, totalled), withAmounts(trailer, amounts...))
		if err != nil || len(rows) != len(amounts) || report.Warnings != nil {
			t.Errorf("%q: %d rows, %v, %v", trailer, len(rows), report.Warnings, err)
		}
	}
}

func TestTotalsRejectWithBothFigures(t *testing.T) {
	for trailer, want := range map[string]string{
		"":                   "no line matches `footer` ^TRAILER, so the file has no totals and may be cut short; it has 2 records",
		"TRAILER;3;15.50":    `line 4: the footer's count is "3", but the file has 2 records`,
		"TRAILER;2;15.51":    `line 4: column amount: the footer's sum is "15.51", but the sum of 2 records is 15.50`,
		"TRAILER;2;-15.50":   `"-15.50", but`,
		"TRAILER;2;15.50001": `"15.50001", but`,
		"TRAILER;2;15,500":   `"15,500", but`,
		"TRAILER;2;1550":     `"1550", but`,
		"TRAILER;2;":         `the footer's sum "" is not a number; the sum of 2 records is 15.50`,
		"TRAILER;2;1e900000": "more than 400 digits",
		"TRAILER;2.5;15.50":  `count "2.5" is not a whole number; the file has 2 records`,
		"TRAILER;2":          "no line from the footer on matches `sum`",
		"TRAILER":            "no line from the footer on matches `count`",

		"TRAILER;1;15.50\nTRAILER;2;15.50": `count is "1"`,
	} {
		wantRejection(t, totalled, withAmounts(trailer, "10.00", "5.50"), want)
	}
	wantRejection(t, totalled, withAmounts("TRAILER;2;15.50", "10.00", "5.5O"),
		`line 3: column amount: the file cannot be summed, as "5.5O" is not a number; the footer's sum is "15.50", and the other values add up to 10.00`)
	wantRejection(t, totalled, withAmounts("TRAILER;1;1.005", "1.005"), "cannot be summed", "`decimal")
	wantRejection(t, totalled, withAmounts("TRAILER;1;5.50", "5;50;x"), "line 2 has the wrong number of fields")
	wantRejection(t, totalled, file("a.csv", "id,day\n1,2026-01-31\nTRAILER,1,5\n"), `no field "amount"`)
	wantRejection(t, totalled, file("a.json", `[{"day": "2026-01-31"}]`), "have no footer")
	wantRejection(t, totalled, file("a.json", `[]`), "have no footer")
	wantRejection(t, totalled, fixture("nested.parquet"), "have no footer")
}

func TestTotalsAreOfTheFileAsSent(t *testing.T) {
	const settings = `day: day, columns: {day: date, amount: {type: "numeric(12,1)", round: true, fill_down: true}}` + readTotals
	repaired := func(trailer string) decode.File {
		f := withAmounts(trailer, "1.000", "0.25", "", "7", "2.5")
		f.Repairs = map[int64]decode.Repair{2: {Discard: true}, 5: {Fix: []byte(`{"amount": "70"}`)}}
		return f
	}
	wantRows(t, settings, repaired("TRAILER;5;10.75"), "3:2026-01-31|0.3", "4:2026-01-31|0.3", "5:2026-01-31|70.0", "6:2026-01-31|2.5")
	wantRejection(t, settings, repaired("TRAILER;5;73.1"), "is 10.750")
}

func TestTotalsOnSeveralLines(t *testing.T) {
	const settings = `day: day, columns: {id: bigint, day: date, amount: double}, read: {header: false, footer: '^---',
	  totals: {count: '^Rows: (.+)', sum: {id: '^Hash: (.+)', amount: '^Sum: (.+)'}}}`
	const content = "4,2026-01-31,0.1\n5,2026-01-31,0.2\n---\nSum: 0.30000000000000004\n\nHash: 9\nRows: 2"
	wantRows(t, settings, file("a.csv.gz", pack(gzip.NewWriter, content)), "1:4|2026-01-31|0.1", "2:5|2026-01-31|0.2")
	wantRejection(t, settings, file("a.csv", strings.Replace(content, "Hash: 9", "Hash: 8", 1)), "line 6: column id")
	wantRejection(t, settings, file("a.csv", strings.Replace(content, "0.30000", "0.30001", 1)), "line 4: column amount")
}

func sheetOf(rows ...[]any) decode.File {
	book := excelize.NewFile()
	for i, row := range append([][]any{{"id", "day", "amount", "note"}}, rows...) {
		must(0, book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &row))
	}
	return file("a.xlsx", must(book.WriteToBuffer()).String())
}

func TestTotalsOfASheet(t *testing.T) {
	withComma := strings.Replace(totalled, "nulls: [NULL]", `decimal: ","`, 1)
	wantRows(t, withComma, sheetOf([]any{1, "2026-01-31", 1.234}, []any{"TRAILER", 1, 1.234}), "2:1|2026-01-31|∅|∅ !amount")
	wantRejection(t, withComma, sheetOf([]any{1, "2026-01-31", 1234}, []any{"TRAILER", 1, 1.234}), `"1.234", but the sum of 1 record is 1234`)
	wantRejection(t, totalled, sheetOf([]any{1, "2026-01-31", 1}), "may be cut short")

	var rows [][]any
	var drifted float64
	for i := range 2000 {
		rows, drifted = append(rows, []any{i, "2026-01-31", 19.99}), drifted+19.99
	}
	got, _, err := read(t, table(t, totalled), sheetOf(append(rows, []any{"TRAILER", 2000, drifted})...))
	equal(t, err, nil)
	equal(t, len(got), 2000)
	wantRejection(t, totalled, sheetOf(append(rows, []any{"TRAILER", 2000, 39980.01})...), "is 39980.00")
}

func TestRowsAfterTheFooterRaiseADoubt(t *testing.T) {
	const first, row = "id,day,amount,note\n1,2026-01-31,5,\nTRAILER,1,5\n", "2:1|2026-01-31|5.00|∅"
	for _, settings := range []string{totalled, orders + ", read: {footer: ^TRAILER}"} {
		for after, line := range map[string]int{
			"2,2026-02-01,6,\n": 4,
			"\r\nid,day,amount,note\r\n2,2026-02-01,6,\r\nTRAILER,1,6": 6,
			"2,03/04/2026,6,\"two\nlines\"":                            4,
			strings.Repeat("\"stray\n", 301) + "2,2026-02-01,6,":       305,
			strings.Repeat("filler\n", 50_000) + "2,2026-02-01,6,":     50_004,

			"Tax,,1.50,\nExported,2026-02-01,,\n,,,\n2,2026-02-01\n\xff\"": 0,
			strings.Repeat("x", 17<<20):                                    0,
		} {
			evidence := ""
			if line > 0 {
				evidence = fmt.Sprintf("line %d reads as a row, but the footer on line 3", line)
			}
			wantDoubt(t, wantRows(t, settings, file("a.csv", first+after), row), hold.LeftOut, evidence)
		}
		report := wantRows(t, settings, sheetOf([]any{1, "2026-01-31", 5}, []any{"TRAILER", 1, 5}, []any{"Tax", 1}, []any{2, "2026-02-01", 6}), row)
		wantDoubt(t, report, hold.LeftOut, "line 5 reads as a row")
	}
}

func BenchmarkTotals(b *testing.B) {
	const rows = 100_000
	f := withAmounts(fmt.Sprintf("TRAILER;%d;%d\n", rows, rows*3/2), strings.Fields(strings.Repeat("1.50 ", rows))...)
	for name, settings := range map[string]string{"footer": orders + ", read: {footer: ^TRAILER, nulls: [NULL]}", "totals": totalled} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for parsed := table(b, settings); b.Loop(); {
				must(decode.Read(b.Context(), parsed, f, func(*decode.Row) error { return nil }))
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
		})
	}
}
