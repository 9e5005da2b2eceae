package decode_test

import (
	"compress/gzip"
	"io"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"

	"github.com/orderly/orderly/internal/decode"
)

const (
	header = "id,day,amount,note\n"
	clean  = header + "1,2026-01-31,12.50,a\n2,2026-02-01,3,\n"
)

var cleanRows = []string{"2:1|2026-01-31|12.50|a", "3:2|2026-02-01|3.00|∅"}

func zstdWriter(w io.Writer) *zstd.Encoder { return must(zstd.NewWriter(w)) }

func TestKnownExtensions(t *testing.T) {
	for path, want := range map[string]bool{"a/b.CSV": true, "b.jsonl.Gz": true, "b.parquet.zst": true, "b.tsv.bz2": true, "b.gz": false, "b.tbl": false, "a.csv/b": false} {
		equal(t, decode.Known(path), want)
	}
}

func TestOrdinaryFilesReadLikeACleanOne(t *testing.T) {
	for name, content := range map[string]string{
		"clean":            clean,
		"CRLF":             strings.ReplaceAll(clean, "\n", "\r\n"),
		"bare CR":          strings.ReplaceAll(clean, "\n", "\r"),
		"no last line end": strings.TrimSpace(clean),
		"semicolons":       strings.NewReplacer(",", ";", ".", ",").Replace(clean),
		"tabs":             strings.ReplaceAll(clean, ",", "\t"),
		"pipes":            strings.ReplaceAll(clean, ",", "|"),
		"BOM and quotes":   "\ufeff\"ID\",\" Day \",\"A-mount\",\"NOTE\"\n\"1\",2026-01-31,\"12.50\" ,a\n2,2026-02-01,3,\"\"\n",
		"other order":      "note,amount,day,id\na,12.50,2026-01-31,1\n,3,2026-02-01,2\n",
		"all lines padded": strings.ReplaceAll(clean, "\n", ",\n"),
		"header padded":    strings.Replace(clean, "\n", ",\n", 1),
		"rows padded":      header + "1,2026-01-31,12.50,a,\n2,2026-02-01,3,,\n",
		"empty rows":       clean + ",,,\n\n  \n\x1a",
		"UTF-16":           must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(clean)),
		"gzip members":     pack(gzip.NewWriter, clean[:25]) + pack(gzip.NewWriter, clean[25:]),
		"zstd":             pack(zstdWriter, clean),
	} {
		t.Run(name, func(t *testing.T) {
			var tr traffic
			report := wantRows(t, orders, tr.watch(file("misnamed.json", content)), cleanRows...)
			equal(t, report, decode.Report{Filled: []string{"id", "day", "amount", "note"}, Ending: report.Ending})
			equal(t, tr.opens, 1)
		})
	}
	wantRows(t, orders, fixture("clean.csv.bz2"), cleanRows...)
}

func TestLinesArePhysical(t *testing.T) {
	content := "\"Orders, 5\" disks\nsep=,\n\n" + header + "1,2026-01-31,1,\"a\r\n\"\"b\"\"\"\n\n2,2026-01-31,1, 5\" x \n"
	wantRows(t, orders, file("a.csv", content), "5:1|2026-01-31|1.00|a\r\n\"b\"", "8:2|2026-01-31|1.00| 5\" x ")
}

func TestMegabyteCellLoadsExactly(t *testing.T) {
	cell := strings.Repeat("é\"\n,", 1<<18)
	content := header + `1,2026-01-31,1,"` + strings.ReplaceAll(cell, `"`, `""`) + "\"\n2,2026-01-31,1,z"
	wantRows(t, orders, file("a.csv", content), "2:1|2026-01-31|1.00|"+cell, "262147:2|2026-01-31|1.00|z")
}

func TestRecordsSurviveEveryBufferBoundary(t *testing.T) {
	const rows = "1,2026-01-31,1,\"é\"\"\"\r\n2,2026-01-31,1,b\r\n"
	for shift := range len(rows) + 1 {
		title := strings.Repeat("x", 128<<10-len(header)-1-shift) + "\n"
		wantRows(t, orders, file("a.csv", title+header+rows), "3:1|2026-01-31|1.00|é\"", "4:2|2026-01-31|1.00|b")
	}
}

func TestStrayDelimiterShiftsNoValue(t *testing.T) {
	// The surplus field of the first row is empty, as if by a trailing delimiter.
	content := header + "1,2026-01-31,1,250,\n2,2026-01-31,3,\n3,2026-01-31\n"
	wantRows(t, orders+", key: [id]", file("a.csv", content), "2:1|∅|∅|∅ !field_count", "3:2|2026-01-31|3.00|∅", "4:3|∅|∅|∅ !field_count")
	wantRows(t, orders, file("a.csv", "id,day,amount,\n1,2026-01-31,1,250\n"), "2:∅|∅|∅|∅ !field_count")
}

func TestReadOptions(t *testing.T) {
	const row = ":1|2026-01-31|2.00|"
	wantRows(t, orders+", read: {header: false}", file("a.tbl", "1|2026-01-31|2|a, b|\n"), "1"+row+"a, b")
	wantRows(t, orders+", read: {delimiter: ¦}", file("a.csv", "id¦day¦amount¦note\n1¦2026-01-31¦2¦£\n"), "2"+row+"£")
	wantRows(t, orders+", read: {quote: none}", file("a.csv", header+"1,2026-01-31,2,\"a\n"), "2"+row+`"a`)
	wantRows(t, orders+", read: {nulls: [n/a]}", file("a.csv", header+"1,2026-01-31, n/a,\"n/a\"\n"), "2:1|2026-01-31|∅|∅")
	wantRows(t, orders+", read: {footer: ^Total}", file("a.csv", clean+"Total,,15.50,\n\"unclosed"), cleanRows...)
	wantRows(t, orders, file("a.csv", header))
}

func TestEncodingIsNeverGuessed(t *testing.T) {
	western := file("a.csv", must(charmap.Windows1252.NewEncoder().String(clean+"3,2026-02-01,3,Zoë €\n")))
	wantRejection(t, orders, western, "line 4: column note", "`encoding`")
	wantRows(t, orders+", read: {encoding: windows-1252}", western, append(cleanRows, "4:3|2026-02-01|3.00|Zoë €")...)

	eastern := must(japanese.ShiftJIS.NewEncoder().String(header + "1,2026年1月31日,980円,表示ｿ\n"))
	wantRejection(t, orders, file("a.csv", eastern), "line 2", "`encoding`")
	const shiftJIS = orders + ", read: {encoding: shift_jis}"
	wantRows(t, shiftJIS, file("a.csv", eastern), "2:1|2026-01-31|980.00|表示ｿ")
	wantRejection(t, shiftJIS, file("a.csv", eastern+"2,2026-01-31,1,\x81\x20\n"), "line 3", "`encoding`")
	wantRows(t, shiftJIS, file("a.csv", "\ufeff"+header+"1,2026-01-31,1,é\n"), "2:1|2026-01-31|1.00|é")

	wide := must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(header + "1,2026-01-31,1,\ufffd"))
	wantRows(t, orders, file("a.csv", wide), "2:1|2026-01-31|1.00|\ufffd")
	wantRejection(t, orders, file("a.csv", wide+"\x00\xd8a\x00"), "line 2", "`encoding`")
	wantRejection(t, orders, file("a.csv", wide[2:]), "`encoding")
}

func TestBrokenFilesAreRejected(t *testing.T) {
	gzipped, zstdPacked := pack(gzip.NewWriter, clean), pack(zstdWriter, clean)
	for name, c := range map[string]struct{ content, phrase string }{
		"zero bytes":     {"", "zero bytes"},
		"only blanks":    {"\n\n", "no header"},
		"no header":      {"id,when\n1,2\n", "`from`"},
		"two headers":    {"id,day,Amount,AMOUNT\n", `column amount: it matches both "Amount" and "AMOUNT"`},
		"unclosed quote": {clean + "3,2026-01-31,1,\"a\n", "line 4: column note: a quote is never closed"},
		"swallowed rows": {clean + "3,2026-01-31,1,\"a\n4,2026-01-31,1,\"b\"\n", "line 4"},
		"cut gzip":       {gzipped[:len(gzipped)-3], "gzip data is truncated"},
		"cut zstd":       {zstdPacked[:len(zstdPacked)-3], "zstd data is truncated"},
		"long record":    {clean + strings.Repeat("x", 17<<20), "line 4: the record is longer than the limit of 16 MiB"},
		"wide header":    {"day" + strings.Repeat(",x", 1000), "1,000 columns"},
		"wide row":       {clean + strings.Repeat("x,", 5000), "line 4: the record has more than the limit of 1,000 columns"},
		"huge zstd":      {"\x28\xb5\x2f\xfd\xc0\x00\x00\x00\x00\x00\x00\x01\x00\x00\x02\x00\x10x", "100 GiB"},
		"old workbook":   {"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", ".xlsx"},
	} {
		t.Run(name, func(t *testing.T) { wantRejection(t, orders, file("a.csv", c.content), c.phrase) })
	}
	wantRejection(t, orders, decode.File{Path: "a.csv", Size: 101 << 30}, "100 GiB")
	footed := pack(gzip.NewWriter, clean+"Total\n"+strings.Repeat("x\n", 1<<17))
	wantRejection(t, orders+", read: {footer: ^Total}", file("a.csv.gz", footed[:len(footed)-3]), "truncated")
}
