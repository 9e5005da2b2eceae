package decode_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
)

// sheet has cells of text, between commas and line ends. It is hidden if its name is in brackets.
type sheet struct{ name, cells string }

func sheetsOf(t *testing.T, sheets ...sheet) string {
	t.Helper()
	book := excelize.NewFile()
	for _, s := range sheets {
		name := strings.Trim(s.name, "()")
		book.SetActiveSheet(must(book.NewSheet(name)))
		for i, line := range strings.Split(s.cells, "\n") {
			must(0, book.SetSheetRow(name, fmt.Sprint("A", i+1), new(strings.Split(line, ","))))
		}
	}
	for _, s := range sheets {
		must(0, book.SetSheetVisible(strings.Trim(s.name, "()"), s.name[0] != '('))
	}
	must(0, book.DeleteSheet("Sheet1"))
	return must(book.WriteToBuffer()).String()
}

func TestSheetIsANameAListOrAGlob(t *testing.T) {
	f := file("a.xlsx", sheetsOf(t,
		sheet{"(Old)", "id,day\n9,2026-01-09"}, sheet{"Jan", "id,day\n1,2026-01-01\nT\nend"}, sheet{"Feb", "Title\nday,id\n2026-02-02,2"},
		sheet{"{Jan,Feb}", "id,day\n3,2026-03-03"}, sheet{"Empty", ""}))
	with := func(sheets string) string { return idAndDay + ", read: {footer: ^T$, sheet: " + sheets + "}" }
	wantWarnings(t, wantRows(t, with(`"*"`), f, "2:1|2026-01-01", "7:2|2026-02-02", "9:3|2026-03-03"), `hidden sheets ["Old"]`)
	wantWarnings(t, wantRows(t, with(`[feb, "j*", OLD, Jan, "x*"]`), f, "2:9|2026-01-09", "4:1|2026-01-01", "9:2|2026-02-02"))
	wantRows(t, with(`"{jan,feb}"`), f, "2:3|2026-03-03")
	wantRejection(t, with("[Jan, Mar]"), f, `no sheet "Mar"`, "Feb")
	wantRejection(t, with(`"x*"`), f, `no sheet "x*"`)
	wantRejection(t, with(`"E*"`), f, "the sheet is empty")

	notes := sheetsOf(t, sheet{"Jan", march1}, sheet{"Notes", "\nid,remark"})
	wantRejection(t, with(`"*"`), file("a.xlsx", notes), `sheet "Notes": line 2`, "`sheet`")
	wantRejection(t, with(`"*"`), file("a.zip", zipOf("b.xlsx", notes)), `member "b.xlsx", sheet "Notes": line 2`)
}

func TestDefaultSheetIsTheFirstVisible(t *testing.T) {
	sheets := []sheet{{"(Lists)", "day\n2026-01-09"}, {"Jan", march1}, {"Sums", "day,sum\n2026-03-01,1"}}
	wantWarnings(t, wantRows(t, idAndDay, file("a.xlsx", sheetsOf(t, sheets...)), "2:1|2026-03-01"))
}

// merged is a workbook in which those ranges are merged.
func merged(rows string, ranges ...string) string {
	return handmade(map[string]string{
		"rows":  rows,
		"after": `<x:mergeCells xmlns:x="x"><x:mergeCell ref="` + strings.Join(ranges, `"/><x:mergeCell ref="`) + `"/></x:mergeCells>`,
	}, 0)
}

const onlyDay = `<row><c/><c s="1"><v>46054</v></c></row>`

func TestACellMergedDownFillsItsRows(t *testing.T) {
	wantRows(t, orders, file("a.xlsx", merged(orderRow+`<row><c><v>2</v></c></row><row/>`+onlyDay+onlyDay, "C2:D5", "B2:B4", "x")),
		"2:1|2026-01-31|∅|a", "3:2|2026-01-31|∅|a", "5:∅|2026-02-01|∅|a", "6:∅|2026-02-01|∅|∅")
	wantRows(t, orders, file("a.xlsx", merged(onlyDay, "A1:A2", "C1:C2")), "2:∅|2026-02-01|∅|∅")

	summed := merged(orderRow+onlyDay+`<row><c t="str"><v>T</v></c><c><v>1</v></c></row>`, "A2:A3")
	wantRows(t, idAndDay+`, read: {footer: ^T, totals: {sum: {id: '^T,(.*)'}}}`, file("a.xlsx", summed), "2:1|2026-01-31", "3:1|2026-02-01")
}

func TestSheetCorrectionsReachTheKey(t *testing.T) {
	f := file("a.xlsx", merged(orderRow+onlyDay, "C2:C3"))
	wantWarnings(t, wantRows(t, "day: day, key: [note], columns: {day: date, note: text}", f, "2:2026-01-31|a", "3:2026-02-01|a"))

	const computed = `day: day, key: [k], columns: {day: date, note: text, k: {type: text, sql: "concat(note, '-')"}}`
	wantWarnings(t, wantRows(t, computed, f, "2:2026-01-31|a|∅", "3:2026-02-01|a|∅"))

	const keyed = "day: day, key: [id], columns: {id: text, day: date}"
	f = file("a.xlsx", handmade(map[string]string{"styles": `<xf numFmtId="71"/>`, "rows": `<row><c s="2"><v>46053</v></c><c s="2"><v>46053</v></c></row>`}, 0))
	wantWarnings(t, wantRows(t, keyed, f, "2:2026-01-31|2026-01-31"))
}

func TestErrorValueInATextColumnNamesNulls(t *testing.T) {
	row := `<row><c/><c s="1"><v>46053</v></c><c t="%s"><v>#N/A</v></c></row>`
	f := file("a.xlsx", handmade(map[string]string{"rows": fmt.Sprintf(row+row+row, "str", "e", "e")}, 0))
	const settings = "day: day, columns: {day: date, note: text}"
	wantWarnings(t, wantRows(t, settings, f, "2:2026-01-31|#N/A", "3:2026-01-31|#N/A", "4:2026-01-31|#N/A"),
		"\"#N/A\" as its text (line 3 and 1 more); to load null, list it in `nulls`")
	wantWarnings(t, wantRows(t, settings+`, read: {nulls: ["#N/A"]}`, f, "2:2026-01-31|∅", "3:2026-01-31|∅", "4:2026-01-31|∅"))
}

func TestBuiltInFormatsOfEveryLocale(t *testing.T) {
	for want, ids := range map[string][]int{
		"2026-01-31": {14, 22, 27, 31, 36, 50, 58, 71, 72, 73, 74, 75, 76, 77, 78, 80, 81},
		"46053":      {0, 4, 37, 46, 49, 59, 62, 67, 70, 79, 82},
	} {
		for _, id := range ids {
			book := handmade(map[string]string{
				"styles": fmt.Sprintf(`<xf numFmtId="%d"/>`, id), "rows": `<row><c/><c s="1"><v>46053</v></c><c s="2"><v>46053</v></c></row>`,
			}, 0)
			wantRows(t, "day: day, columns: {day: date, note: text}", file("a.xlsx", book), "2:2026-01-31|"+want)
		}
	}
}

func TestSheetLeavesOutMatchingRowsAndRepeatsOfItsHeader(t *testing.T) {
	f := file("a.xlsx", sheetsOf(t, sheet{"A", "id,day\n(no.),(date)\n1,2026-01-01\nid,day\n2,2026-01-02\nSubtotal"}))
	report := wantRows(t, idAndDay+`, read: {skip_matching: '^\(no.\),|^Sub'}`, f, "3:1|2026-01-01", "5:2|2026-01-02")
	equal(t, report.Skipped, 2)
}
