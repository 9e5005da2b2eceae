package main

import (
	"archive/zip"
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"
)

func init() {
	scenarios = append(scenarios, scenario{
		name: "workbook", work: "One workbook of 500,000 rows", baseline: "`COPY` of the same CSV, with a primary key and a date index",
		target: 3, maxMiB: 256, prepare: prepareWorkbook,
	})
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

// encodeWorkbook writes a sheet as Excel does, with a name for each cell and with shared strings.
func encodeWorkbook(key keyType, orders iter.Seq[order]) ([]byte, error) {
	if key != orderedKeys {
		return nil, errors.New("only bigint keys are written as a workbook")
	}
	const office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
	names := strings.Split(columnNames, ",")
	texts := slices.Concat(names, statuses, currencies)
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, part := range [][2]string{
		{"_rels/.rels", `<Relationships><Relationship Type="` + office + `/officeDocument" Target="xl/workbook.xml"/></Relationships>`},
		{"xl/_rels/workbook.xml.rels", `<Relationships><Relationship Id="s" Type="` + office + `/worksheet" Target="worksheets/sheet1.xml"/></Relationships>`},
		{"xl/workbook.xml", `<workbook xmlns:r="` + office + `"><sheets><sheet name="Orders" r:id="s"/></sheets></workbook>`},
		{"xl/styles.xml", `<styleSheet><cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="22"/></cellXfs></styleSheet>`},
		{"xl/sharedStrings.xml", "<sst><si><t>" + strings.Join(texts, "</t></si><si><t>") + "</t></si></sst>"},
	} {
		w, err := archive.Create(part[0])
		if err != nil {
			return nil, err
		}
		if _, err := fmt.Fprint(w, part[1]); err != nil {
			return nil, err
		}
	}
	w, err := archive.Create("xl/worksheets/sheet1.xml")
	if err != nil {
		return nil, err
	}
	sheet := bufio.NewWriter(w)
	fmt.Fprint(sheet, `<worksheet><sheetData><row r="1">`)
	for i := range names {
		fmt.Fprintf(sheet, `<c t="s"><v>%d</v></c>`, i)
	}
	line := 1
	for o := range orders {
		line++
		fmt.Fprintf(sheet, `</row><row r="%[1]d" spans="1:8" x14ac:dyDescent="0.25"><c r="A%[1]d"><v>%[2]d</v></c><c r="B%[1]d"><v>%[3]d</v></c>`+
			`<c r="C%[1]d" t="s"><v>%[4]d</v></c><c r="D%[1]d"><v>%.17[5]g</v></c><c r="E%[1]d" t="s"><v>%[6]d</v></c><c r="F%[1]d"><v>%[7]d</v></c>`+
			`<c r="G%[1]d" s="1"><v>%.17[8]g</v></c><c r="H%[1]d" s="2"><v>%.17[9]g</v></c>`,
			line, o.number, o.customer, slices.Index(texts, o.status), float64(o.cents)/100, slices.Index(texts, o.currency), o.quantity,
			serial(o.placed), serial(o.updated))
	}
	fmt.Fprint(sheet, `</row></sheetData></worksheet>`)
	err = errors.Join(sheet.Flush(), archive.Close())
	return out.Bytes(), err
}

func serial(t time.Time) float64 {
	const serialOf1970 = 25569
	return serialOf1970 + float64(t.Unix())/day.Seconds()
}
