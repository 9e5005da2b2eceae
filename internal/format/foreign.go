package format

import (
	"bytes"
	"encoding/hex"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gabriel-vasile/mimetype"

	"github.com/orderly/orderly/internal/format/archive"
	"github.com/orderly/orderly/internal/format/input"
	"github.com/orderly/orderly/internal/format/pgp"
	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/format/unpack"
)

// People send PDFs, old workbooks and web pages in place of an export. The rejection of such
// a file says what it is, which helps more than a complaint about its encoding or its header.

const (
	saveAs   = "; save it as .xlsx or CSV"
	repack   = "; send its files by themselves, or in a zip archive"
	useGzip  = "; compress it with gzip, zstd or xz"
	askAgain = "; ask for the orders as CSV, JSON, Parquet or xlsx"

	oldWorkbook = "an old binary Excel workbook (.xls)" + saveAs

	foreignHead = 4 << 10 // how far into a file its markup is looked for
)

// foreignTypes are the binary kinds that package mimetype knows for sure. It knows others
// by two or three letters, such as BM or ID3, with which a header may start too.
var foreignTypes = map[string]string{
	"application/x-7z-compressed": "a 7z archive" + repack,
	"application/vnd.rar":         "a RAR archive" + repack,
	"application/x-tar":           "a tar archive" + repack,
	"application/x-msaccess":      "an Access database" + askAgain,
	"application/vnd.sqlite3":     "an SQLite database" + askAgain,
	"application/vnd.ms-outlook":  "an Outlook message; send its attachment",
	"application/msword":          "a Word document" + askAgain,
	"image/png":                   "a PNG image" + askAgain,
	"image/jpeg":                  "a JPEG image" + askAgain,
	"image/tiff":                  "a TIFF image" + askAgain,
	"image/webp":                  "a WebP image" + askAgain,
}

// foreignStarts are the kinds that package mimetype does not know, or that start as text.
var foreignStarts = []struct{ magic, what string }{
	{"PK\x07\x08", "a piece of a split zip archive; send the archive in one piece"},
	{"\x04\x22\x4d\x18", "compressed with LZ4" + useGzip},
	{"\x1f\x9d", "compressed with `compress` (.Z)" + useGzip},
	{"\x5d\x00\x00", "compressed with the old .lzma format" + useGzip},
	{"\x82SNAPPY\x00", "in snappy-java's own format, which is neither framed snappy nor Hadoop's" + useGzip},
	{"ARROW1\x00\x00", "an Arrow file" + askAgain},
	{"%PDF-", "a PDF document" + askAgain},
	{`{\rtf1`, "an RTF document" + askAgain},
	{"age-encryption.org/", "encrypted with age; decrypt it first"},
}

// Before version 5, Excel wrote its records without a container. This is for a file's first bytes in hexadecimal.
var bareWorkbook = regexp.MustCompile(`^09(0004|0206|0406|0808|0810)00`)

// foreignParts tell the zip files that are neither archives nor workbooks.
var foreignParts = map[string]string{
	"meta-inf/manifest.xml": "an OpenDocument file, such as .ods" + saveAs,
	"xl/workbook.bin":       "a binary Excel workbook (.xlsb)" + saveAs,
	"index/document.iwa":    "an Apple Numbers or Pages document" + saveAs,
	"word/document.xml":     "a Word document" + askAgain,
	"ppt/presentation.xml":  "a PowerPoint presentation" + askAgain,
}

// foreignMarkup is tried in order. A first tag with a delimiter after it is a header, as in <id>,<day>.
var foreignMarkup = []struct {
	pattern *regexp.Regexp
	what    string
}{
	{regexp.MustCompile(`(?is)^(<.*)?<(\w+:)?Workbook\s[^>]*office:spreadsheet`), "an Excel 2003 XML spreadsheet (SpreadsheetML), whatever its name says" + saveAs},
	{regexp.MustCompile(`(?is)^(<[^>]*>([^,;|\t].*)?)?<(!doctype\s+html|html|table)[\s>]`), "HTML, whatever its name says; if it is a table and no error page, open it in a spreadsheet and save it as .xlsx or CSV"},
	{regexp.MustCompile(`(?is)^MIME-Version:.*text/html`), "HTML in a web archive (MHTML), whatever its name says" + saveAs},
	{regexp.MustCompile(`^<\?xml\s`), "XML" + askAgain},
}

func errForeign(what string) error { return record.ErrorAt(0, "the file is %s", what) }

// refuseForeign returns nil unless the file, of which head is the start, is of a kind that is not read.
func refuseForeign(file *input.File, head []byte, isCompressed bool) error {
	if pgp.Starts(head) {
		return errForeign("encrypted or signed with PGP inside another wrapping; have PGP be the outermost, and only that")
	}
	for _, kind := range foreignStarts {
		if bytes.HasPrefix(head, []byte(kind.magic)) {
			return errForeign(kind.what)
		}
	}
	if what := binaryKind(file, head, isCompressed); what != "" {
		return errForeign(what)
	}
	first, _ := utf8.DecodeRune(head)
	startsAsText := first != utf8.RuneError || head[0] >= 0xfe // as a byte-order mark does
	switch {
	case isCompressed && unpack.Method(head) != "":
		return errForeign("compressed twice; compress it once")
	case !isCompressed && !startsAsText && strings.EqualFold(path.Ext(file.Path), ".snappy"):
		return errForeign("neither framed snappy nor Hadoop's, and may be a raw block" + useGzip)
	}
	return nil
}

// binaryKind returns "" for text in UTF-8, and for a kind that is read or is unknown.
func binaryKind(file *input.File, head []byte, isCompressed bool) string {
	_, isRead := binaryFormat("", head)
	isText := utf8.Valid(head) && !slices.ContainsFunc(head, func(b byte) bool { return b < '\t' })
	if isRead || isText || archive.Starts(head) {
		return ""
	}
	if bareWorkbook.MatchString(hex.EncodeToString(head)) {
		return oldWorkbook
	}
	for kind := mimetype.Detect(head); kind != nil; kind = kind.Parent() {
		if kind.Is("application/x-ole-storage") {
			return officeKind(file, isCompressed)
		}
		if what := foreignTypes[kind.String()]; what != "" {
			return what
		}
	}
	return ""
}

// officeKind tells apart the two kinds of workbook that come in Microsoft's old container.
func officeKind(file *input.File, isCompressed bool) string {
	switch {
	case isCompressed || file.Content() == nil:
		return "an old binary Excel workbook (.xls), or one encrypted with a password; save it as plain .xlsx or CSV"
	case bytes.Contains(file.Content(), []byte("E\x00n\x00c\x00r\x00y\x00p\x00t\x00e\x00d\x00P\x00a\x00c\x00k")):
		return "an Excel workbook that is encrypted; save it without a password"
	}
	return oldWorkbook
}

// refuseForeignZip goes by the list of members, which package mimetype does not see.
func refuseForeignZip(z *archive.Zip) error {
	for _, member := range z.File {
		if what := foreignParts[archive.PartName(member.Name)]; what != "" {
			return errForeign(what)
		}
	}
	return nil
}

// refuseMarkup returns nil unless text starts as HTML or XML.
func refuseMarkup(text []byte) error {
	text = bytes.TrimSpace(text)
	for _, kind := range foreignMarkup {
		if kind.pattern.Match(text[:min(len(text), foreignHead)]) {
			return errForeign(kind.what)
		}
	}
	return nil
}
