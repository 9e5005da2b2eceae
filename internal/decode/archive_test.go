package decode_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/format"
	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/hold"
)

const (
	idAndDay = "day: day, columns: {id: bigint, day: date}"
	march1   = "id,day\n1,2026-03-01\n"
	march2   = "day;id\n2026-03-02;2\n"
)

// zipOf takes names and contents in turn.
func zipOf(members ...string) string { return zipBy(zip.Deflate, members...) }

func zipBy(method uint16, members ...string) string {
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	for i := 0; i < len(members); i += 2 {
		must(io.WriteString(must(archive.CreateHeader(&zip.FileHeader{Name: members[i], Method: method})), members[i+1]))
	}
	must(0, archive.Close())
	return content.String()
}

// zipClaiming has members without content, whatever their headers say.
func zipClaiming(headers ...zip.FileHeader) string {
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	for _, header := range headers {
		must(archive.CreateRaw(&header))
	}
	must(0, archive.Close())
	return content.String()
}

func wantWarnings(t *testing.T, report decode.Report, phrases ...string) {
	t.Helper()
	if len(report.Warnings) != len(phrases) {
		t.Fatalf("got the warnings %q, want %q", report.Warnings, phrases)
	}
	for i, phrase := range phrases {
		if !strings.Contains(report.Warnings[i], phrase) {
			t.Errorf("%q lacks %q", report.Warnings[i], phrase)
		}
	}
}

func TestWhatLoadsUnasked(t *testing.T) {
	settings := table(t, idAndDay)
	for _, path := range []string{"a.zip", "a.csv.ZIP", "a.csv.xz", "a.jsonl.snappy", "a.avro", "_NULL_/a.csv", "x/_shop=1/a.csv"} {
		if !decode.Admits(settings, path) {
			t.Errorf("%s is left out", path)
		}
	}
	for _, path := range []string{"a.txt", "a.xz", "_NULL_.csv", "_a=1.csv", "_temporary/_NULL_/a.csv", ".a=1/a.csv", "metadata/v1.metadata.json"} {
		if decode.Admits(settings, path) {
			t.Errorf("%s is admitted", path)
		}
	}
}

func TestArchiveOfALakeGivesNoSupersededOrUncommittedRows(t *testing.T) {
	delta := file("a.zip", zipOf("t/_delta_log/0.json", "{}", "t/a.parquet", march1, "t/b.parquet", march1))
	wantRejection(t, idAndDay, delta, "Delta format", "`member`")
	wantRows(t, idAndDay+", read: {member: t/b.parquet}", delta, "2:1|2026-03-01")

	attempts := zipOf("_started_1", "", "part-0-tid-1-a.csv", march1, "_started_2", "", "part-0-tid-2-b.csv", march1, "_committed_2", "{}")
	wantRows(t, idAndDay, file("a.zip", attempts), "2:1|2026-03-01")
}

func TestFileThatUnpacksToNothingHasNoRowsOnlyIfItMayBeEmpty(t *testing.T) {
	for name, content := range map[string]string{
		"a.csv":        "",
		"a.csv.gz":     pack(gzip.NewWriter, ""),
		"a.csv.snappy": "\x00\x00\x00\x00",
		"a.zip":        zipOf("a.csv", ""),
		"b.zip":        zipOf(),
	} {
		f := file(name, content)
		wantRejection(t, idAndDay, f, "usually a failed export")
		f.MayBeEmpty = true
		equal(t, wantRows(t, idAndDay, f), decode.Report{})
	}
}

func TestMembersOfAnyFormatAreReadInNameOrder(t *testing.T) {
	type order struct {
		ID  int64 `parquet:"id"`
		Day int32 `parquet:"day,date"`
	}
	report := wantRows(t, idAndDay, file("a.zip", zipOf(
		"g.zip", zipOf("only", "id,day\n7,2026-03-07"),
		"f.jsonl.xz", xzOf(`{"id": 6, "day": "2026-03-06"}`),
		"e.parquet", writeParquet([]order{{5, 20484}}),
		"d.xlsx", sheetsOf(t, sheet{"A", "id,day\n4,2026-03-04"}),
		"c.json", "[]",
		`b\c.CSV.gz`, pack(gzip.NewWriter, march2+"\n\n"),
		"./a.csv", march1,
		"b/", "", "__MACOSX/._a.csv", "\x00\x05", "b/.hidden.csv", "x", "_SUCCESS", "", "~$d.xlsx", "x",
	)), "2:1|2026-03-01", "4:2|2026-03-02", "8:4|2026-03-04", "9:5|2026-01-31", "10:6|2026-03-06", "12:7|2026-03-07")
	wantWarnings(t, report)
	section, line := report.Sections.Locate(12)
	equal(t, fmt.Sprint(section, " ", line), `member "g.zip", member "only" 2`)
}

func TestAvroMembersCountTheirRecords(t *testing.T) {
	one := oneNote(`"string"`, sized("a"))
	wantRows(t, "day: day, columns: {day: date, note: text}", file("a.zip", zipOf("a.avro", one, "b.avro.xz", xzOf(one))), "1:2026-01-31|a", "2:2026-01-31|a")
}

func TestMemberChoosesWhatIsRead(t *testing.T) {
	f := file("a.zip", zipOf("x/a.csv", march1, "x/b.txt", march2, "__MACOSX/x/._b.txt", "\x00", "_c", march1))
	wantWarnings(t, wantRows(t, idAndDay, f, "2:1|2026-03-01"), `["x/b.txt"] are left out`)
	wantWarnings(t, wantRows(t, idAndDay+`, read: {member: "**/*.txt", format: csv}`, f, "2:2|2026-03-02"))
	wantRows(t, idAndDay+", read: {member: _c}", f, "2:1|2026-03-01")
	wantRejection(t, idAndDay+`, read: {member: "*.csv"}`, f, "`member`", "x/a.csv")
	wantRejection(t, idAndDay, file("a.zip", zipOf("a.txt", march1, "b.txt", march2)), "`member`", "b.txt")
}

func TestMemberThatWasZippedFromAPipeIsRead(t *testing.T) {
	var content bytes.Buffer
	archive, header := zip.NewWriter(&content), &zip.FileHeader{Name: "-"}
	header.SetMode(fs.ModeNamedPipe)
	must(io.WriteString(must(archive.CreateHeader(header)), march1))
	must(0, archive.Close())
	wantRows(t, idAndDay, file("a.zip", content.String()), "2:1|2026-03-01")
}

func TestNoFlippedBitChangesARow(t *testing.T) {
	settings := table(t, idAndDay)
	for _, whole := range []string{zipOf("a.csv", march1), xzOf(march1)} {
		for bit := range 8 * len(whole) {
			content := []byte(whole)
			content[bit/8] ^= 1 << (bit % 8)
			if rows, _, err := read(t, settings, file("a", string(content))); err == nil {
				equal(t, rows, []string{"2:1|2026-03-01"})
			} else if !errors.As(err, new(*decode.Rejection)) {
				t.Errorf("bit %d: %v", bit, err)
			}
		}
	}
}

func TestEachMemberHasItsOwnHeaderFooterAndTotals(t *testing.T) {
	const settings = idAndDay + `, read: {footer: ^T, totals: {count: '^T,(\d+)'}}`
	first := march1 + "T,1\nthe end\n"
	both := func(second string) decode.File { return file("a.zip", zipOf("a.csv", first, "b.csv", second)) }
	wantRows(t, settings, both(march1+"2,2026-03-02\nT,2"), "2:1|2026-03-01", "6:1|2026-03-01", "7:2|2026-03-02")
	wantRejection(t, settings, both(march1+"T,2"), `member "b.csv": line 3: the footer's count`)
	wantRejection(t, settings, both(march1), `member "b.csv": no line matches`)
	wantRejection(t, settings, both("id\n1\n"), `member "b.csv": line 1: column day`)
	wantRejection(t, settings, both(""), `member "b.csv": the file is empty`)
	wantRejection(t, idAndDay, file("a.zip", zipOf("a.csv", march1, "b.json", `{"id": 1}`)), `member "b.json": column day`)
	wantWarnings(t, wantRows(t, settings, both("day\nT,0\n"), "2:1|2026-03-01"), `column id is null in member "b.csv"`)
	wantDoubt(t, wantRows(t, settings, both("id,day\nT,0\n2,2026-03-02\n"), "2:1|2026-03-01"),
		hold.LeftOut, `member "b.csv", line 3 reads as a row, but the footer on line 2`)
}

func TestRepairsFindTheirLineWhateverTheFooter(t *testing.T) {
	f := file("a.zip", zipOf("a.csv", march1+"9,2026-03-09\n", "b.csv", "id,day\nx,2026-03-02\n3,2026-03-03\n"))
	f.Repairs = map[int64]decode.Repair{5: {Fix: []byte(`{"id": 2}`)}, 6: {Discard: true}}
	wantRows(t, idAndDay, f, "2:1|2026-03-01", "3:9|2026-03-09", "5:2|2026-03-02")
	wantRows(t, idAndDay+", read: {footer: ^9}", f, "2:1|2026-03-01", "5:2|2026-03-02")
}

func TestFillDownStaysWithinAMember(t *testing.T) {
	wantRows(t, "day: day, columns: {id: bigint, day: {type: date, fill_down: true}}",
		file("a.zip", zipOf("a.csv", march1+"2,\n", "b.csv", "id,day\n3,\n")), "2:1|2026-03-01", "3:2|2026-03-01", "5:3|∅ !day")
}

func TestALaterMemberSettlesTheDateOrder(t *testing.T) {
	both := func(second string) decode.File {
		return file("a.zip", zipOf("a.csv", march1, "b.csv", "id,day\n2,03/04/2026\n", "c.csv", second))
	}
	wantRows(t, idAndDay, both("day,id\n13/04/2026,3\n"), "2:1|2026-03-01", "4:2|2026-04-03", "6:3|2026-04-13")
	wantRejection(t, idAndDay, both(march1), `member "b.csv": line 2`, "`date_order")
	wantRejection(t, idAndDay, both("id,day\n\"3"), `member "c.csv": line 2`, "quote")
}

func TestPrivateTablesNumberTheirMembers(t *testing.T) {
	f := file("a.zip", zipOf("Ann.csv", march1, "Bob.csv", "id\n", "Cy.txt", "x"))
	wantRejection(t, "day: day, columns: {id: {type: bigint, store: false}, day: date, n: {type: bigint, sql: id}}", f, "a.zip: member 2: line 1")
}

func TestOpenReadsOnThroughMembers(t *testing.T) {
	f := file("a.zip", zipOf("a.csv", march1, "b.csv", march2, "c.csv", ""))
	source := format.NewFile(t.Context(), f.Path, f.Size, f.Open, nil)
	defer source.Close()
	reader := must(source.Open(record.Options{Match: func(*record.Header) (int, error) { return 0, nil }}))
	defer reader.Close()
	for _, want := range []string{"2 [id day]", "4 [day id]"} {
		rec := must(reader.Next())
		equal(t, fmt.Sprint(rec.FileLine(), rec.Header.Names), want)
	}
	_, err := reader.Next()
	equal(t, decode.Reject(f.Path, err).Section, `member "c.csv"`)
}

func TestUnreadableArchivesAreRefusedForTheirTrueCause(t *testing.T) {
	many := make([]zip.FileHeader, 10_001)
	for i := range many {
		many[i].Name = fmt.Sprint(i, ".csv")
	}
	for want, content := range map[string]string{
		"is encrypted":           zipClaiming(zip.FileHeader{Name: "a.csv", Flags: 1, Method: 99}),
		"Deflate64":              zipClaiming(zip.FileHeader{Name: "a.csv", Method: 9}),
		"100 GiB":                zipClaiming(zip.FileHeader{Name: "a.csv", UncompressedSize64: 60 << 30}, zip.FileHeader{Name: "b.csv", UncompressedSize64: 60 << 30}),
		"larger than it is":      zipClaiming(zip.FileHeader{Name: "a.csv", CompressedSize64: 1 << 20}),
		"10,000 members":         zipClaiming(many...),
		"has no files":           zipOf(),
		"two members named":      zipOf("a.csv", march1, "a.csv", march2),
		"deeper than the limit":  zipOf("a.zip", zipOf("b.zip", zipOf("c.csv", march1))),
		"is itself compressed":   zstdOf(1<<20, "PK\x03\x04"+strings.Repeat("\x00", 64<<20)),
		`"a.csv": the file is H`: zipOf("a.csv", "<html>"),
	} {
		wantRejection(t, idAndDay, file("a.zip", content), want)
	}
}

func TestCutOrCorruptArchiveIsRejected(t *testing.T) {
	whole := zipOf("a.csv", march1, "b.csv", march2)
	settings := table(t, idAndDay)
	for size := 4; size < len(whole); size++ {
		if _, _, err := read(t, settings, file("a.xlsx", whole[:size])); !strings.Contains(fmt.Sprint(err), "zip archive is truncated") {
			t.Fatalf("cut to %d bytes: %v", size, err)
		}
	}
	for _, padding := range []int{0, decode.FetchedWhole} {
		spoiled := strings.Replace(zipBy(zip.Store, "a.csv", march1+"T\n"+strings.Repeat("-", padding)+"end"), "end", "End", 1)
		wantRejection(t, idAndDay+", read: {footer: ^T}", file("a.zip", spoiled), `member "a.csv"`, "checksum")
	}
}

func TestLargeArchiveIsStreamedAndStoreFaultsDoNotRejectIt(t *testing.T) {
	long := "id,day,note\n1,03/04/2026," + strings.Repeat("x", decode.FetchedWhole) + "\n"
	content := zipBy(zip.Store, "b.csv", "id,day\n2,13/04/2026\n", "a.csv", long, "c.pdf", "%PDF-1.7\n"+long)
	var tr traffic
	wantRows(t, idAndDay+", read: {date_order: dmy}", tr.watch(file("a.zip", content)), "2:1|2026-04-03", "4:2|2026-04-13")
	equal(t, tr.bytes < decode.FetchedWhole+1<<20 && tr.opens <= 6, true)

	book := zipBy(zip.Store, append(partsOf(handmade(nil, 0)), "xl/media/a.png", long)...)
	wantRows(t, idAndDay, file("a.xlsx", book), "2:1|2026-01-31")

	settings := table(t, idAndDay)
	for _, content := range []string{content, book} {
		tr = traffic{}
		want, _, _ := read(t, settings, tr.watch(file("a", content)))
		failures := 0
		for nth := range tr.opens {
			if rows, _, err := read(t, settings, cut(file("a", content), nth+1, errStore)); err == nil {
				equal(t, rows, want) // the stream was left before its cut
			} else if failures++; !errors.Is(err, errStore) {
				t.Errorf("stream %d: %v", nth+1, err)
			}
		}
		equal(t, failures >= 2, true)
	}
}

// partsOf undoes zipOf.
func partsOf(content string) (parts []string) {
	for _, part := range must(zip.NewReader(strings.NewReader(content), int64(len(content)))).File {
		parts = append(parts, part.Name, string(must(io.ReadAll(must(part.Open())))))
	}
	return parts
}
