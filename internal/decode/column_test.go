package decode_test

import (
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/decode"
)

func TestFromPicksTheFirstPresentHeader(t *testing.T) {
	const settings = `day: day, columns: {day: date, a: {type: text, from: [Net, Gross, Total]}, b: {type: text, from: "x[2]"}, c: {type: text, from: "Tax %"}, d: text}`
	report := wantRows(t, settings, file("a.csv", "Total,gross,day,x,x,Tax,Tax %,y,y\n1,2,2026-01-31,3,4,5,6,7,8\n"), "2:2026-01-31|2|4|6|∅")
	equal(t, report.Unused, []string{"x", "y"})
	equal(t, report.Warnings, []string{`column d is null: the file has no field "d"`})
}

func TestWarningNamesTheFieldOfAnAddedColumnThatAFileLacks(t *testing.T) {
	adding := table(t, "day: day, columns: {day: date}, on_new_column: add").WithAdded([]string{"gift_note"})
	_, report, err := read(t, adding, file("a.csv", "day\n2026-01-31\n"))
	if err != nil {
		t.Fatal(err)
	}
	equal(t, report.Warnings, []string{`column gift_note is null: the file has no field "gift_note"`})
}

func TestFromPath(t *testing.T) {
	const settings = `day: day, columns: {day: {type: date, from_path: "dt=([^/]+)"}, id: bigint}`
	wantRows(t, settings, file("dt=20260131/a.csv", "Title\nid\n7\n"), "3:2026-01-31|7")
	wantRows(t, settings+", read: {header: false}", file("dt=2026-01-31/a.csv", "7\n"), "1:2026-01-31|7")
	wantRejection(t, settings, file("a.csv", "id\n7\n"), "column day", "from_path")
}

func TestBadRowNamesEveryColumnAndKeepsTheRest(t *testing.T) {
	var faults []decode.Fault
	var record string
	settings := table(t, orders+", key: [id]")
	_, err := decode.Read(t.Context(), settings, file("a.csv", header+",2026-01-31,1.005,a\x00\n"), func(row *decode.Row) error {
		equal(t, show(settings, row), "2:∅|2026-01-31|∅|∅ !id !amount !note")
		faults, record = append(faults, row.Faults...), string(row.Record())
		return nil
	})
	equal(t, err, nil)
	equal(t, faults[0], decode.Fault{Column: "id", Message: "is empty, but required", Blank: true})
	equal(t, strings.HasPrefix(faults[1].Message, `"1.005" has more decimals than numeric(12,2)`), true)
	equal(t, record, "{\"id\":\"\",\"day\":\"2026-01-31\",\"amount\":\"1.005\",\"note\":\"a\ufffd\"}")
}

func TestDayFollowsTheTimezoneWithinItsLimits(t *testing.T) {
	var days []string
	content := "at\n2026-03-31T14:59:59Z\n2026-03-31T15:00:00Z\n2026-03-31 23:59:59\n1899-12-31\n2200-01-01\n"
	_, err := decode.Read(t.Context(), table(t, "day: at, timezone: Asia/Tokyo, columns: {at: timestamptz}"), file("a.csv", content), func(row *decode.Row) error {
		if row.HasDay {
			days = append(days, row.Day.String())
		} else if row.Field(0) == nil {
			days = append(days, row.Faults[0].Message)
		}
		return nil
	})
	const limit = " is outside the limit of days from 1900 to 2199"
	equal(t, err, nil)
	equal(t, days, []string{"2026-03-31", "2026-04-01", "2026-03-31", "1899-12-31" + limit, "2200-01-01" + limit})
}

const filled = `day: day, key: [id], rows_per_key: many, columns: {day: {type: date, fill_down: true}, id: {type: bigint, fill_down: true}, note: {type: text, fill_down: true}}`

func TestFillDownStaysWithinOneKey(t *testing.T) {
	content := "id,day,note,x\n1,2026-01-31,a,x\n,,,x\n2,,,x\n3,soon,b,x\n3,,,x\n4,2026-02-01,c,x,x\n,,,x\n"
	wantRows(t, filled, file("a.csv", content), "2:2026-01-31|1|a", "3:2026-01-31|1|a", "4:∅|2|∅ !day",
		"5:∅|3|b !day", "6:∅|3|b !day", "7:∅|4|∅ !field_count", "8:∅|4|∅ !day !note")
}

func TestFillDownSeesRepairs(t *testing.T) {
	f := file("a.csv", "id,day,note\n1,soon,a\n1,,\n2,2026-02-01,b\n2,,\n")
	f.Repairs = map[int64]decode.Repair{2: {Fix: []byte(`{"day": "2026-01-31"}`)}, 4: {Discard: true}}
	wantRows(t, filled, f, "2:2026-01-31|1|a", "3:2026-01-31|1|a", "5:2026-02-01|2|b")
}

func TestFixes(t *testing.T) {
	const settings = `day: day, read: {decimal: ","}, columns: {day: {type: date, date_format: "%d%m%Y"}, amount: {type: "numeric(9,3)", from: Total}}`
	for fix, want := range map[string]string{
		`{"amount": "1.234"}`:                 "2026-01-31|1.234",
		`{"Total": 12.5}`:                     "2026-01-31|12.500",
		`{"amount": "1,5", "Total": "9"}`:     "2026-01-31|1.500",
		`{"amount": null,"day":"2026-02-03"}`: "2026-02-03|∅",
		`{"amount": "still bad"}`:             "2026-01-31|∅ !amount",
		`{"amont": "1"}`:                      "2026-01-31|∅ !amount !fix",
		`"12.50"`:                             "2026-01-31|∅ !amount !fix",
	} {
		f := file("a.csv", "day;Total\n31012026;oops\n")
		f.Repairs = map[int64]decode.Repair{2: {Fix: []byte(fix)}}
		wantRows(t, settings, f, "2:"+want)
	}
	ragged := file("a.csv", clean+"3,2026-02-01,1,Smith, John\n4,2026-02-01\n")
	ragged.Repairs = map[int64]decode.Repair{4: {Fix: []byte(`{"note": "Smith, John", "[5]": null}`)}, 5: {Fix: []byte(`{}`)}}
	wantRows(t, orders, ragged, append(cleanRows, "4:3|2026-02-01|1.00|Smith, John", "5:4|2026-02-01|∅|∅")...)
}

func TestFixMustAccountForShiftedValues(t *testing.T) {
	for fix, want := range map[string]string{
		`{"note": "Smith, John"}`:                "2:∅|∅|∅|∅ !field_count",
		`{"note": "Smith, John", "amount": "5"}`: "2:1|2026-02-01|5.00|Smith, John",
	} {
		f := file("a.csv", "id,day,note,amount\n1,2026-02-01,Smith,7,5\n")
		f.Repairs = map[int64]decode.Repair{2: {Fix: []byte(fix)}}
		wantRows(t, orders, f, want)
	}
}

func TestRepairTouchesOneOfTheObjectsOnALine(t *testing.T) {
	f := file("a.json", `{"id":1,"day":"2026-02-01","amount":"x"}{"id":2,"day":"2026-02-01","amount":7}`)
	f.Repairs = map[int64]decode.Repair{1: {Fix: []byte(`{"amount": 1}`)}}
	wantRows(t, orders, f, "1:1|2026-02-01|1.00|∅", "2:2|2026-02-01|7.00|∅")
}

func TestConventionsAreSettledOncePerColumn(t *testing.T) {
	const settings = `day: day, columns: {day: date, n: numeric}`
	csv := func(rows string) decode.File { return file("a.csv", "day;n\n"+rows) }

	report := wantRows(t, settings, csv("03/04/2026;1.234\n04/13/2026;5,5\n"), "2:2026-03-04|1234", "3:2026-04-13|5.5")
	equal(t, len(report.Warnings) == 1 && strings.Contains(report.Warnings[0], "date_order: mdy"), true)
	report = wantRows(t, settings+`, read: {date_order: dmy, decimal: "."}`, csv("03/04/2026;1.234\n04/13/2026;5,5\n"), "2:2026-04-03|1.234", "3:∅|∅ !day !n")
	equal(t, report.Warnings, nil)

	wantRejection(t, settings, csv("03/04/2026;1\n"), "line 2: column day", "date_order")
	wantRejection(t, settings, csv("2026-01-31;1,234\n"), "line 2: column n", "`decimal")
	wantRejection(t, settings, csv("03/04/2026;1\n13/04/2026;1\n04/13/2026;1\n"), "line 4", "both", "date_order")
	wantRejection(t, settings, csv("2026-01-31;1.5\n2026-01-31;1,5\n2026-01-31;1.500\n"), "line 4", "both", "`decimal")
	wantRows(t, settings, csv("2026-01-31;1.5\n2026-01-31;1,5\n"), "2:2026-01-31|1.5", "3:2026-01-31|∅ !n")
	wantRows(t, settings, csv("04/04/2026;0.125\n"), "2:2026-04-04|0.125")
	wantRows(t, orders, file("a.csv", "day;amount\n2026-01-31;1.005\n2026-01-31;2,5\n"), "2:∅|2026-01-31|1005.00|∅", "3:∅|2026-01-31|2.50|∅")
}

func TestLookingAheadOpensOnlyALargeFileAgain(t *testing.T) {
	for rows, opens := range map[int]int64{10: 1, decode.FetchedWhole / 1000: 2} {
		var tr traffic
		content := "day,amount,padding\n" + strings.Repeat("03/04/2026,1.250,"+strings.Repeat("x", 1000)+"\n", rows) + "13/04/2026,1.5,x\n"
		got, _, err := read(t, table(t, orders), tr.watch(file("a.csv", content)))
		equal(t, err, nil)
		equal(t, got[0], "2:∅|2026-04-03|1.25|∅")
		equal(t, tr.opens, opens)
	}
}
