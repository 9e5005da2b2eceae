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

// textOrders have so few types that many a title would make a good row.
const textOrders = `day: day, columns: {id: text, day: date, amount: "numeric(12,2)", note: text}`

func reportOf(t *testing.T, settings string, f decode.File) decode.Report {
	t.Helper()
	_, report, err := read(t, table(t, settings), f)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// wantDoubt asks for just one doubt, whose evidence starts so. With no evidence, it asks for none.
func wantDoubt(t *testing.T, report decode.Report, kind hold.Kind, evidence string) {
	t.Helper()
	if evidence == "" {
		equal(t, report.Doubts, nil)
		return
	}
	if len(report.Doubts) != 1 || report.Doubts[0].Kind != kind || !strings.HasPrefix(report.Doubts[0].Evidence, evidence) {
		t.Errorf("the doubts are %q, want %s: %s", report.Doubts, kind, evidence)
	}
}

func TestRowsAboveTheHeaderRaiseADoubt(t *testing.T) {
	const below = "id,day,amount,note\nA7,2026-03-07,7,x\nA8,2026-03-08,8,y\n"
	for above, evidence := range map[string]string{
		"A1,2026-03-01,5,x\n":               "line 1 reads as a row, but lies above the header on line 2",
		"Orders\n\nA1,2026-03-01,5,\n":      "line 3 reads as a row, but lies above the header on line 4",
		"Orders,,,\n":                       "",
		"Printed,2026-03-09,,\n":            "",
		"Report 7:,2026-03-09,,\n":          "",
		"Week 10 of 2026,2026-03-09,,\n":    "",
		"Total,2026-03-09,15,all of them\n": "",
	} {
		t.Run(above, func(t *testing.T) {
			wantDoubt(t, reportOf(t, textOrders, file("a.csv", above+below)), hold.LeftOut, evidence)
			wantDoubt(t, reportOf(t, textOrders, file("a.xlsx", sheetsOf(t, sheet{"S", above + below}))), hold.LeftOut, evidence)
		})
	}
	sorted := file("a.csv", "A1,2026-03-01,5,\nid,day,amount,note\n")
	wantDoubt(t, reportOf(t, textOrders, sorted), hold.LeftOut, "line 1 reads as a row")
	wantDoubt(t, reportOf(t, textOrders+", read: {skip_matching: ^A1}", sorted), hold.LeftOut, "")
}

func TestTitlesAndTotalsRaiseNoDoubtWhereAnyTextIsARow(t *testing.T) {
	const settings = `day: day, columns: {day: {type: date, from_path: "(.*)\\.csv"}, id: text, name: text, amount: numeric}, read: {footer: ^END}`
	const content = "Orders 2026,,\nShop,Berlin,\nid,name,amount\nA1,Ann,5\nA2,Bob,6\nEND\n,,11\nTotal,2 orders,11\nid,name,amount\nThank you,,\n"
	wantDoubt(t, reportOf(t, settings, file("2026-03-01.csv", content)), hold.LeftOut, "")
	wantDoubt(t, reportOf(t, settings, file("2026-03-01.csv", content+"A3,Cy,7\n")), hold.LeftOut, "line 11 reads as a row, but the footer on line 6")
}

func TestRowsSwallowedByAQuoteRaiseADoubt(t *testing.T) {
	for content, evidence := range map[string]string{
		"id,day,amount,note\n1,2026-03-01,5,\"big\n2,2026-03-02,6,12 inch\"\n":                     "line 3 reads as a row, but is swallowed by a quote in the row of line 2",
		"note,id,day,amount\r\n\"big,1,2026-03-01,5\r\n12 inch\",2,2026-03-02,6\r\n":               "line 3 reads as a row",
		"id;note;day;amount\n1;\"big;never;5\n2;x;2026-03-02;6\n3;12 inch\";2026-03-03;7\n":        "line 3 reads as a row",
		"id,note,day,amount,more\n1,\"big,2026-03-01,5,\n2,x,2026-03-02,6,12 inch\"\n":             "line 3 reads as a row",
		"id,day,amount,note\n1,2026-03-01,5,\"Ring twice\nthen, if out, leave it, please\nAnn\"\n": "",
		"note,id,day,amount\n\"Ring, wait, ring, wait\nAnn\",1,2026-03-01,5\n":                     "",
		"id,note,day,amount\n1,\"1 Main St\n2, Town\",2026-03-01,5\n":                              "",
	} {
		wantDoubt(t, reportOf(t, orders, file("a.csv", content)), hold.LeftOut, evidence)
	}
	stray := file("a.csv", "id,day,amount,note\n1,2026-03-01,5,\"big\n2,2026-03-02,6,12 inch\"\n")
	report := wantRows(t, orders+", read: {quote: none}", stray, `2:1|2026-03-01|5.00|"big`, `3:2|2026-03-02|6.00|12 inch"`)
	wantDoubt(t, report, hold.LeftOut, "")
}

func TestRowsOnAnotherSheetRaiseADoubt(t *testing.T) {
	const private = `day: day, columns: {id: bigint, day: date, card: {type: text, store: false}}`
	book := func(other sheet) decode.File { return file("a.xlsx", sheetsOf(t, sheet{"Jan", march1}, other)) }
	february := book(sheet{"Feb", "Title\nDay,ID\n2026-02-02,2"})
	wantDoubt(t, reportOf(t, idAndDay, february), hold.LeftOut, `sheet "Feb", line 3 reads as a row`)
	wantDoubt(t, reportOf(t, private, february), hold.LeftOut, "sheet 2, line 3 reads as a row")
	wantDoubt(t, reportOf(t, idAndDay+", read: {sheet: Jan}", february), hold.LeftOut, "")
	wantDoubt(t, reportOf(t, idAndDay, book(sheet{"Template", "id,day"})), hold.LeftOut, "")
	wantDoubt(t, reportOf(t, idAndDay, book(sheet{"Help", "id,day\nthe number,when it was placed"})), hold.LeftOut, "")

	hidden := reportOf(t, idAndDay, file("a.xlsx", sheetsOf(t, sheet{"(Old)", march1}, sheet{"Jan", march1})))
	wantDoubt(t, hidden, hold.LeftOut, "")
	wantWarnings(t, hidden, `hidden sheets ["Old"]`)
}

func TestRowsInAMemberOfUnknownExtensionRaiseADoubt(t *testing.T) {
	archive := func(other string) decode.File { return file("a.zip", zipOf("a.csv", march1, "b.txt", other)) }
	wantDoubt(t, wantRows(t, idAndDay, archive("id;day\n2;2026-03-02\n"), "2:1|2026-03-01"), hold.LeftOut, `member "b.txt", line 2 reads as a row`)
	wantDoubt(t, reportOf(t, idAndDay, archive(`{"id":2,"day":"2026-03-02"}`)), hold.LeftOut, `member "b.txt", line 1 reads as a row`)
	wantDoubt(t, reportOf(t, idAndDay+", read: {member: '*.csv'}", archive(march1)), hold.LeftOut, "")
	for _, other := range []string{"", "Read me first", "%PDF-1.7", "id,day\n"} {
		wantDoubt(t, wantRows(t, idAndDay, archive(other), "2:1|2026-03-01"), hold.LeftOut, "")
	}
}

func TestSeveralCurrenciesInAColumnRaiseADoubt(t *testing.T) {
	const mixed = "column amount has the sign of one currency in line 2 and of another in line 4"
	amounts := func(first, last string) decode.File {
		return file("a.csv", "id,day,amount,note\n1,2026-03-01,"+first+"\n2,2026-03-01,6,\n3,2026-03-01,"+last+"\n")
	}
	for pair, evidence := range map[[2]string]string{
		{"$5,", "7 €,"}:                mixed,
		{"$5,", "CA$7,"}:               mixed,
		{"SEK 5,", "NOK 7,"}:           mixed,
		{"$5 CAD,", "$7 USD,"}:         mixed,
		{"$5,EUR", "€7,EUR"}:           mixed,
		{"$5,gift", "€7,urgent"}:       mixed,
		{"$5,", "-$7,"}:                "",
		{"€5,", "7 EUR,"}:              "",
		{"￥5,", "7円,"}:                 "",
		{"5 kr.,", "DKK 7,"}:           "",
		{"$5,usd", "€7,eur"}:           "",
		{"$5,", "€7,and,a,ragged,row"}: "",
	} {
		wantDoubt(t, reportOf(t, orders, amounts(pair[0], pair[1])), hold.Currencies, evidence)
	}
	f := amounts("$5,dollars", "€7,euros")
	says(t, reportOf(t, orders, f).Doubts[0].Answer, `amount_as_written: {type: text, from: "amount"}`)
	for _, column := range []string{`amount_as_written: {type: text, from: "amount"}`, "currency: {type: text, from: note}"} {
		wantDoubt(t, reportOf(t, "day: day, columns: {day: date, amount: numeric, "+column+"}", f), hold.Currencies, "")
	}
	twoColumns := file("a.csv", "day,price,paid\n2026-03-01,$5,€4\n2026-03-01,$6,€5\n")
	wantDoubt(t, reportOf(t, "day: day, columns: {day: date, price: numeric, paid: numeric}", twoColumns), hold.Currencies, "")
}

func TestSeveralCurrenciesInASheetsFormatsRaiseADoubt(t *testing.T) {
	const euros = `#,##0.00\ [$€-407]`
	for format, evidence := range map[string]string{
		`"$"#,##0.00_);\("$"#,##0.00\)`: "column amount has the sign of one currency in line 2 and of another in line 3",
		`[$£-809]#,##0.00`:              "column amount",
		`#,##0.00\ "kr"`:                "column amount",
		`#,##0.00\ "€"`:                 "",
		`[$EUR]\ #,##0.00`:              "",
		`[$-409]#,##0.00\ "net"`:        "",
	} {
		book := excelize.NewFile()
		for i, row := range [][]any{{"day", "amount"}, {"2026-03-01", 5}, {"2026-03-01", 7}} {
			must(0, book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &row))
		}
		for cell, code := range map[string]string{"B2": euros, "B3": format} {
			must(0, book.SetCellStyle("Sheet1", cell, cell, must(book.NewStyle(&excelize.Style{CustomNumFmt: &code}))))
		}
		f := file("a.xlsx", must(book.WriteToBuffer()).String())
		wantDoubt(t, wantRows(t, orders, f, "2:∅|2026-03-01|5.00|∅", "3:∅|2026-03-01|7.00|∅"), hold.Currencies, evidence)
	}
}

func TestShortRowsRaiseADoubtIfTheLastSeemsCut(t *testing.T) {
	const settings = orders + ", read: {short_rows: true}"
	whole := "id,day,amount,note\n" + strings.Repeat("1,2026-03-01,1234.50,x\n", 11)
	for last, evidence := range map[string]string{
		"2,2026-03-01,12":                  "its last line, 13, has no line end",
		"2,2026-03-01,12\n":                "",
		"2,2026-03-01,12,x":                "",
		"2,2026-03-01,12\n3,2026-03-01,12": "",
	} {
		wantDoubt(t, reportOf(t, settings, file("a.csv", whole+last)), hold.Cut, evidence)
	}
}

func TestReportNamesLackingAndFilledColumns(t *testing.T) {
	const items = `day: day, columns: {day: date, sku: {type: text, from: items.sku}}, read: {each: items}`
	for _, c := range []struct {
		settings        string
		file            decode.File
		lacking, filled []string
	}{
		{orders, file("a.csv", "id,day,amount\n,2026-03-01,\n2,2026-03-01,\n"), []string{"note"}, []string{"id", "day"}},
		{orders, file("a.csv", "id,day,amount,note\n"), nil, nil},
		{orders, file("a.jsonl", `{"day":"2026-03-01","id":null}`+"\n"+`{"day":"2026-03-01","note":"x"}`), []string{"amount"}, []string{"day", "note"}},
		{idAndDay, file("a.zip", zipOf("a.csv", march1, "b.csv", "day\n2026-03-02\n")), []string{"id"}, []string{"id", "day"}},
		{items, file("a.jsonl", `{"day":"2026-03-01","items":[]}`), nil, []string{"day"}},
		{items, file("a.jsonl", `{"day":"2026-03-01","items":[{"code":"x"}]}`), []string{"sku"}, []string{"day"}},
	} {
		report := reportOf(t, c.settings, c.file)
		equal(t, report.Lacking, c.lacking)
		equal(t, report.Filled, c.filled)
	}
}

func TestReportTellsHowATextEnds(t *testing.T) {
	const settings = idAndDay + ", read: {footer: ^END}"
	long := "id,day\n" + strings.Repeat("1,2026-03-01\n", 20_000)
	for content, isClosed := range map[string]bool{
		long:                             true,
		long + "2,2026-03-02":            false,
		long + "2,2026-03-02\r":          true,
		long + "\x1a":                    true,
		"id,day":                         false,
		"id,day\nEND\n" + long[:200_000]: true,
	} {
		want := decode.Ending{Bytes: int64(len(content)), LineEnd: isClosed}
		equal(t, reportOf(t, settings, file("a.csv", content)).Ending, want)
		equal(t, reportOf(t, settings, file("a.csv.gz", pack(gzip.NewWriter, content))).Ending, want)
	}
	equal(t, reportOf(t, settings, file("a.zip", zipOf("a.csv", march1))).Ending, decode.Ending{})
	equal(t, reportOf(t, settings, file("a.jsonl", `{"id":1,"day":"2026-03-01"}`)).Ending, decode.Ending{})
}
