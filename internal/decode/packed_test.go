package decode_test

import (
	"archive/tar"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/snappy"
	"github.com/ulikunitz/xz"

	"github.com/orderly/orderly/internal/decode"
)

func xzOf(content string) string { return xzInBlocks(0, content) }

func xzInBlocks(size int64, content string) string {
	return pack(func(w io.Writer) *xz.Writer {
		return must(xz.WriterConfig{DictCap: 4096, BlockSize: size}.NewWriter(w))
	}, content)
}

// hadoopOf writes blocks of so many bytes, in chunks of so many.
func hadoopOf(block, chunk int, content string) string {
	var out []byte
	for data := range slices.Chunk([]byte(content), block) {
		out = binary.BigEndian.AppendUint32(out, uint32(len(data)))
		for plain := range slices.Chunk(data, chunk) {
			packed := snappy.Encode(nil, plain)
			out = append(binary.BigEndian.AppendUint32(out, uint32(len(packed))), packed...)
		}
	}
	return string(out)
}

func TestXZAndSnappyAreUnpacked(t *testing.T) {
	const rows = march1 + "2,2026-03-02\n"
	for _, content := range []string{
		xzOf(rows), xzInBlocks(9, rows), xzOf(rows[:9]) + "\x00\x00\x00\x00" + xzOf(rows[9:]) + "\x00\x00\x00\x00",
		pack(snappy.NewBufferedWriter, rows), hadoopOf(1<<18, 1<<18, rows), hadoopOf(20, 7, rows) + "\x00\x00\x00\x00", rows,
	} {
		wantRows(t, idAndDay, file("a.snappy", content), "2:1|2026-03-01", "3:2|2026-03-02")
	}
}

func TestXZOrSnappyThatIsCutAnywhereInABlockIsRejected(t *testing.T) {
	const rows = march1 + "T\nand more\n"
	settings := table(t, idAndDay+", read: {footer: ^T}")
	for name, whole := range map[string]string{
		"xz": xzInBlocks(22, rows), "snappy": pack(snappy.NewBufferedWriter, rows), "Hadoop snappy": hadoopOf(99, 22, rows),
	} {
		for size := 11; size < len(whole); size++ {
			_, _, err := read(t, settings, file("a", whole[:size]))
			if err == nil || !strings.Contains(err.Error(), "the "+name+" data is truncated or corrupt") {
				t.Errorf("%s cut to %d bytes: %v", name, size, err)
			}
		}
	}
	wantRejection(t, idAndDay, file("a", strings.Replace(pack(snappy.NewBufferedWriter, march1), "03-01", "03-02", 1)), "corrupt")
}

func TestXZAndSnappyHaveLimits(t *testing.T) {
	// The first block's header follows the stream's, and has the dictionary's size in its fifth byte.
	content := []byte(xzOf(march1))
	header := content[12:24]
	header[4] = 29 // 96 MiB
	binary.LittleEndian.PutUint32(header[8:], crc32.ChecksumIEEE(header[:8]))
	wantRejection(t, idAndDay, file("a.xz", string(content)), "dictionary", "64 MiB")

	wantRejection(t, idAndDay, file("a.snappy", hadoopOf(99, 99, march1)+"\x7f\x00\x00\x00\x70\x00\x00\x00"), "16 MiB")
	wantRejection(t, idAndDay, file("a.snappy", "\x7f\x00\x00\x00\x00\x00\x00\x05\x80\x80\x80\x80\x01"), "16 MiB")

	errNoRoom := errors.New("no room")
	ctx := decode.WithReserve(t.Context(), func(int64) error { return errNoRoom })
	long := march1 + strings.Repeat("\n", 3<<20)
	for _, content := range []string{xzOf(march1), hadoopOf(4<<20, 4<<20, long), zipOf("a.csv", long), zipOf("a.csv.xz", xzOf(march1))} {
		_, err := decode.Read(ctx, table(t, idAndDay), file("a", content), func(*decode.Row) error { return nil })
		wantFailure(t, err, errNoRoom)
	}
}

func tarOf(name string) string {
	var archive strings.Builder
	w := tar.NewWriter(&archive)
	must(0, w.WriteHeader(&tar.Header{Name: name, Mode: 0o600}))
	must(0, w.Close())
	return archive.String()
}

func TestOtherKindsOfFileAreRefusedByName(t *testing.T) {
	const ole = "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
	wide := func(text string) string { return strings.Join(strings.Split(text, ""), "\x00") + "\x00" }
	for want, contents := range map[string][]string{
		"is HTML": {
			"<!DOCTYPE html>\n<p>Sign in", "\ufeff\r\n<table border=1><tr><td>day", "\xff\xfe" + wide("<HTML>\n<body>"),
			`<meta content="text/html; charset=gbk"><style>td {a: b; c: d}</style><table>` + "\xd6\xd0",
			`<?xml version="1.0"?><html xmlns:x="urn:schemas-microsoft-com:office:excel">`, "MIME-Version: 1.0\nContent-Type: text/html",
		},
		"SpreadsheetML":     {"<?xml version=\"1.0\"?>\n<Workbook\n xmlns=\"urn:schemas-microsoft-com:office:spreadsheet\"><Table>"},
		"is XML":            {"<?xml version=\"1.0\"?>\n<day>\n"},
		"old binary Excel":  {ole + wide("Workbook"), pack(gzip.NewWriter, ole)},
		"that is encrypted": {ole + wide("EncryptedPackage")},
		"7z":                {"7z\xbc\xaf\x27\x1c\x00\x04"},
		"RAR":               {"Rar!\x1a\x07\x01\x00"},
		"tar archive":       {pack(gzip.NewWriter, tarOf("a.csv"))},
		"PGP": {
			"\x85\x01\x8c\x03\x9a\x41", "\x84\x5e\x03\x11", "\xc1\xc0\x4c\x03\x07", "\xc1\x6d\x06\x21", "\x8c\x0d\x04\x09\x03\x02", "\xc3\x2e\x04\x09",
			"-----BEGIN PGP MESSAGE-----\n",
		},
		"PDF":              {"%PDF-1.7\n"},
		".ods":             {zipOf("mimetype", "application/vnd.oasis.opendocument.spreadsheet", "META-INF/manifest.xml", "<a/>")},
		".xlsb":            {zipOf("_rels/.rels", "<a/>", "xl/workbook.bin", "x")},
		"Word":             {zipOf("_rels/.rels", "<a/>", "word/document.xml", "<a/>")},
		"compressed twice": {pack(gzip.NewWriter, pack(gzip.NewWriter, march1))},
	} {
		for _, content := range contents {
			wantRejection(t, idAndDay, file("a.xls", content), want)
			wantRejection(t, idAndDay+", read: {format: xlsx}", file("a.xls", content), want)
		}
	}
	wantRejection(t, idAndDay, file("a.snappy", string(snappy.Encode(nil, []byte(strings.Repeat(march1, 20))))), "raw block")
	wantRejection(t, idAndDay+", read: {format: xlsx}", file("a.xlsx", march1), "no workbook")
	wantRejection(t, idAndDay+", read: {format: csv}", file("a.xlsx", workbook(false)), "`format`")
	for _, first := range []string{"BM", "MZ", "ID3", "GIF89a", "x^", "see %PDF-1.7"} { // as other kinds of file start
		wantRows(t, idAndDay, file("a.csv", first+",id,day\n,1,2026-03-01\n"), "2:1|2026-03-01")
	}
	wantRows(t, idAndDay, file("a.csv", "<id>,<day>,<note>\n1,2026-03-01,<b><table>\n"), "2:1|2026-03-01")
}

// FuzzHadoopSnappy checks that any blocks are read back exactly, and that whatever follows them does no harm.
func FuzzHadoopSnappy(f *testing.F) {
	f.Add("aaaaaaaaaaaaaaaaaaaaaaaab", uint8(30), uint8(7), "\x00\x00\x00\x01\x00\x00\x00\x03\x01\x00\n")
	settings := table(f, "day: day, columns: {day: date, note: text}")
	f.Fuzz(func(t *testing.T, note string, block, chunk uint8, after string) {
		note = "a" + strings.ToValidUTF8(strings.NewReplacer("\x00", "", `"`, "").Replace(note), "")
		content := hadoopOf(int(block)+1, int(chunk)+1, "day,note\n2026-03-01,\""+note+"\"\n")
		rows, _, err := read(t, settings, file("a", content))
		equal(t, err, nil)
		equal(t, rows, []string{"2:2026-03-01|" + note})
		if _, _, err := read(t, settings, file("a", content+after)); err != nil && !errors.As(err, new(*decode.Rejection)) {
			t.Error(err)
		}
	})
}

// FuzzContainers checks that any archive, and any XML in a sheet, gives a rejection or rows with rising lines.
func FuzzContainers(f *testing.F) {
	f.Add(zipBy(0, "a.csv", march1, "b.zip", zipBy(0, "c.json", `{"day": "2026-03-01"}`)), false)
	f.Add(orderRow+orderRow+`</sheetData><mergeCells><mergeCell ref="A2:B3"/></mergeCells><sheetData>`, true)
	settings, parts := table(f, orders), partsOf(handmade(map[string]string{"rows": "{}"}, 0))
	sheet := slices.Index(parts, "xl/worksheets/sheet1.xml") + 1
	f.Fuzz(func(t *testing.T, content string, inSheet bool) {
		if inSheet {
			content = zipBy(0, slices.Replace(slices.Clone(parts), sheet, sheet+1, strings.Replace(parts[sheet], "{}", content, 1))...)
		}
		var line int64
		_, err := decode.Read(t.Context(), settings, file("a", content), func(row *decode.Row) error {
			if row.Line <= line {
				t.Errorf("line %d follows %d", row.Line, line)
			}
			line = row.Line
			return nil
		})
		if err != nil && (!errors.As(err, new(*decode.Rejection)) || strings.Contains(err.Error(), "runtime error")) {
			t.Error(err)
		}
	})
}
