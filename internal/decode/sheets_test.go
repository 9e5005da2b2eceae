package decode_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/orderly/orderly/internal/decode"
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

func TestErrorValueIsABadRowUnlessItIsListed(t *testing.T) {
	row := `<row><c/><c s="1"><v>46053</v></c><c t="%s"><v>%s</v></c></row>`
	f := file("a.xlsx", handmade(map[string]string{"rows": fmt.Sprintf(row+row+row, "str", "#N/A", "e", "#N/A", "e", "#REF!")}, 0))
	const settings = "day: day, columns: {day: date, note: text}"
	wantRows(t, settings, f, "2:2026-01-31|#N/A", "3:2026-01-31|∅ !note", "4:2026-01-31|∅ !note")
	wantFault(t, settings, f, `"#N/A" is a spreadsheet's error value`, "`nulls`")
	wantRows(t, settings+`, read: {nulls: ["#N/A"]}`, f, "2:2026-01-31|∅", "3:2026-01-31|∅", "4:2026-01-31|∅ !note")
}

// mergedSheet has cells of text, between commas and line ends, of which those ranges are merged.
func mergedSheet(cells string, ranges ...string) decode.File {
	book := excelize.NewFile()
	for i, line := range strings.Split(cells, "\n") {
		must(0, book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), new(strings.Split(line, ","))))
	}
	for _, merged := range ranges {
		first, last, _ := strings.Cut(merged, ":")
		must(0, book.MergeCell("Sheet1", first, last))
	}
	return file("a.xlsx", must(book.WriteToBuffer()).String())
}

func TestHeaderMayHaveSeveralRowsWithMergedCells(t *testing.T) {
	const order, row = "\n1,2026-03-01,2.50,tea", "1|2026-03-01|2.50|tea"
	for line, files := range map[string][]decode.File{
		"2:": {
			mergedSheet("id,day,amount,note,"+order, "D1:E1"),
		},
		"3:": {
			mergedSheet("Order,,,note\nid,day,amount"+order, "A1:C1", "D1:D2"),
			mergedSheet("id,day,Details\n,,amount,note"+order, "A1:A2", "B1:B2", "C1:D1"),
			mergedSheet("id,day,Details\n,,amount,note"+order, "C1:D1"),
			mergedSheet("id,day,amount,note\n"+order, "A1:A2", "B1:B2", "C1:C2", "D1:D2"),
			mergedSheet("Orders\nid,day,amount,note"+order, "A1:D1"),
		},
		"4:": {
			mergedSheet("Orders\nOrder,,Details\nid,day,amount,note"+order, "A1:D1", "A2:B2", "C2:D2"),
			mergedSheet("id,Order\n,day,Details\n,,amount,note"+order, "A1:A3", "B1:D1", "B2:B3", "C2:D2"),
		},
	} {
		for _, f := range files {
			report := wantRows(t, orders, f, line+row)
			equal(t, report.Doubts, nil)
		}
	}
	units := mergedSheet("id,day,amount,note\n,,(EUR)"+order, "A1:A2", "B1:B2", "D1:D2")
	wantRows(t, orders+`, read: {skip_matching: '\(EUR\)'}`, units, "3:"+row)
}

func TestSheetsXMLMayBeWrittenInAnyWay(t *testing.T) {
	const cells = `<x:c xmlns:x="x" r = 'A2' ><x:v>1</x:v></x:c ><!-- <c> --><c s="1" note="a > b"><v>46053</v></c>
		<?skip <c>?><c t="inlineStr"><is><t>&lt;a&#x20AC;&#128;&amp;amp;` + "\r\n" + `<![CDATA[<b>&lt;]]></t></is></c>`
	// Some padding puts each of its bytes at the end of the reader's buffer.
	for padding := 128<<10 - 600; padding < 128<<10-100; padding++ {
		rows := strings.Repeat(" ", padding) + "<row>" + cells + "</row>"
		wantRows(t, orders, file("a.xlsx", merged(rows+`<row><c><v>2</v></c></row>`, "B2:B3")),
			"2:1|2026-01-31|∅|<a€\u0080&amp;\n<b>&lt;", "3:2|2026-01-31|∅|∅")
	}
	for _, broken := range []string{"<row><c></row>", "<row><c s=1/></row>", "<row><c r='7'/></row>", "<row><![x]]></row>", "<row></c>", "<!-- a"} {
		wantRejection(t, orders, file("a.xlsx", handmade(map[string]string{"rows": orderRow + broken}, 0)), "truncated or corrupt")
	}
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
