package decode_test

import (
	"archive/zip"
	"bytes"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
)

// workbook has a cover sheet, and orders on a second one.
func workbook(from1904 bool) string {
	book := excelize.NewFile()
	must(0, book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &from1904}))
	must(book.NewSheet("Orders"))
	for cell, row := range map[string][]any{
		"A1": {"January"},
		"B3": {"ID", "Day", "Amount", "Note"},
		"B4": {1, time.Date(2026, 1, 31, 0, 0, 0, 0, time.UTC), 0.1 + 0.7*3, 501},
		"B6": {2, "2026-02-01", "1.234,50", time.Date(2026, 2, 1, 23, 59, 59, 0, time.UTC)},
		"B7": {1e15, 46053, 1.005, true},
		"B8": {4, "2026-02-01"},
		"A9": {"Total"},
	} {
		must(0, book.SetSheetRow("Orders", cell, &row))
	}
	must(0, book.SetCellStyle("Orders", "E4", "E4", must(book.NewStyle(&excelize.Style{CustomNumFmt: new("00000")}))))
	must(0, book.SetCellStyle("Orders", "C4", "C4", must(book.NewStyle(&excelize.Style{CustomNumFmt: new(`yyyy"年"m"月"d"日"`)}))))
	must(0, book.SetCellStyle("Orders", "D4", "D4", must(book.NewStyle(&excelize.Style{CustomNumFmt: new(`[Red]0.00 "days"`)}))))
	must(0, book.SetCellFormula("Orders", "D8", "D4*2"))
	return must(book.WriteToBuffer()).String()
}

const ordersSheet = orders + ", read: {sheet: orders, footer: ^Total}"

func TestWorkbookCellsKeepTheirTypes(t *testing.T) {
	for _, from1904 := range []bool{false, true} {
		wantRows(t, ordersSheet, file("a.csv", workbook(from1904)),
			"4:1|2026-01-31|2.20|00501", "6:2|2026-02-01|1234.50|2026-02-01T23:59:59", "7:1000000000000000|∅|∅|true !day !amount", "8:4|2026-02-01|∅|∅ !amount")
	}
}

func TestBrokenWorkbooksAreRejected(t *testing.T) {
	book := workbook(false)
	wantRejection(t, orders, file("a.xlsx", book), "`sheet`", "Orders")
	wantRejection(t, orders+", read: {sheet: Sales}", file("a.xlsx", book), "`sheet`", "Orders")
	wantRejection(t, ordersSheet, file("a.xlsx", book[:len(book)/2]), "truncated or corrupt")

	var bomb bytes.Buffer
	archive := zip.NewWriter(&bomb)
	must(archive.CreateRaw(&zip.FileHeader{Name: "xl/worksheets/sheet1.xml", UncompressedSize64: 2 << 30}))
	must(0, archive.Close())
	wantRejection(t, orders, file("a.xlsx", bomb.String()), "1 GiB")
}
