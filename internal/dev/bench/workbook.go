package main

import (
	"archive/zip"
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"time"
)

var workbookScenario = scenario{
	name:     "workbook",
	work:     "One workbook of 500,000 rows",
	baseline: "`COPY` of the same CSV, with a primary key and a date index",
	target:   3,
	maxMiB:   256,
	prepare:  prepareWorkbook,
}

func prepareWorkbook(ctx context.Context, b *bench) (contest, error) {
	data := oneFile(b.scaled(500_000), 100)
	plain, err := b.bucket(ctx, data, asCSV)
	if err != nil {
		return contest{}, err
	}
	source, err := b.bucket(ctx, data, format{".xlsx", encodeWorkbook})
	return contest{
		orderly:  b.loading(b.empty, b.syncing(bucketJob(source, data.key), 1)),
		baseline: b.loading(b.empty, b.plainCopy(plain, data.key)),
	}, err
}

const office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"

// sharedStrings are the texts that cells refer to by their index. The column names come first.
var sharedStrings = slices.Concat(strings.Split(columnNames, ","), statuses, currencies)

// workbookParts are all the members of a workbook but for its sheet.
var workbookParts = []struct{ name, content string }{
	{"_rels/.rels", `<Relationships><Relationship Type="` + office + `/officeDocument" Target="xl/workbook.xml"/></Relationships>`},
	{"xl/_rels/workbook.xml.rels", `<Relationships><Relationship Id="s" Type="` + office + `/worksheet" Target="worksheets/sheet1.xml"/></Relationships>`},
	{"xl/workbook.xml", `<workbook xmlns:r="` + office + `"><sheets><sheet name="Orders" r:id="s"/></sheets></workbook>`},
	{"xl/styles.xml", `<styleSheet><cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="22"/></cellXfs></styleSheet>`},
	{"xl/sharedStrings.xml", "<sst><si><t>" + strings.Join(sharedStrings, "</t></si><si><t>") + "</t></si></sst>"},
}

func encodeWorkbook(key keyType, orders iter.Seq[order]) ([]byte, error) {
	if key != orderedKeys {
		return nil, errors.New("only bigint keys are written as a workbook")
	}
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, part := range workbookParts {
		w, err := archive.Create(part.name)
		if err != nil {
			return nil, err
		}
		if _, err := io.WriteString(w, part.content); err != nil {
			return nil, err
		}
	}
	w, err := archive.Create("xl/worksheets/sheet1.xml")
	if err != nil {
		return nil, err
	}
	err = errors.Join(writeSheet(w, orders), archive.Close())
	return out.Bytes(), err
}

// writeSheet writes the orders as Excel does, with a name for each cell and with shared strings.
func writeSheet(w io.Writer, orders iter.Seq[order]) error {
	sheet := bufio.NewWriter(w)
	fmt.Fprint(sheet, `<worksheet><sheetData><row r="1">`)
	for i := range strings.Split(columnNames, ",") {
		fmt.Fprintf(sheet, `<c t="s"><v>%d</v></c>`, i)
	}
	line := 1
	for o := range orders {
		line++
		fmt.Fprintf(sheet, `</row><row r="%[1]d" spans="1:8" x14ac:dyDescent="0.25"><c r="A%[1]d"><v>%[2]d</v></c><c r="B%[1]d"><v>%[3]d</v></c>`+
			`<c r="C%[1]d" t="s"><v>%[4]d</v></c><c r="D%[1]d"><v>%.17[5]g</v></c><c r="E%[1]d" t="s"><v>%[6]d</v></c><c r="F%[1]d"><v>%[7]d</v></c>`+
			`<c r="G%[1]d" s="1"><v>%.17[8]g</v></c><c r="H%[1]d" s="2"><v>%.17[9]g</v></c>`,
			line, o.number, o.customer, slices.Index(sharedStrings, o.status), float64(o.cents)/100, slices.Index(sharedStrings, o.currency), o.quantity,
			excelDate(o.placed), excelDate(o.updated))
	}
	fmt.Fprint(sheet, `</row></sheetData></worksheet>`)
	return sheet.Flush()
}

// excelDate is a time as Excel stores it, in days.
func excelDate(t time.Time) float64 {
	const serialOf1970 = 25569
	return serialOf1970 + float64(t.Unix())/day.Seconds()
}
