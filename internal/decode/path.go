package decode

import (
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode/value"
)

// hiveNull is what Hive and Spark call the folder of the rows that have no value.
const hiveNull = "__HIVE_DEFAULT_PARTITION__"

// readFromPath gives a from_path column its value, and reports whether the path has one.
func (d *decoder) readFromPath(c *column) bool {
	path := d.file.Path
	found := c.FromPath.FindStringSubmatchIndex(path)
	if found == nil {
		return false
	}
	start, end := max(found[2], 0), max(found[3], 0) // the group may be optional
	text := path[start:end]
	c.inPath = text
	inFolder := !strings.Contains(text, "/") && strings.Contains(path[end:], "/")
	if inFolder && strings.Contains(path[strings.LastIndexByte(path[:start], '/')+1:start], "=") {
		text = unhived(text)
	}
	c.fromPath = value.TextCell([]byte(text))
	return true
}

// unhived decodes the value of a name=value folder. One like 100% was not encoded.
func unhived(text string) string {
	if text == hiveNull {
		return ""
	}
	if decoded, err := url.PathUnescape(text); err == nil && utf8.ValidString(decoded) {
		return decoded
	}
	return text
}

// PathFields returns a row's fields as far as the named from_path columns give
// them. The others are nil, as is one for which the path has no good value.
func PathFields(table *config.Table, path string, names []string) [][]byte {
	d, fields := newDecoder(table, File{Path: path}, nil), make([][]byte, len(table.Columns))
	for _, name := range names {
		i := table.Index(name)
		c := &d.columns[i]
		if !d.readFromPath(c) || d.isNull(c, &c.fromPath) {
			continue
		}
		if data, err := c.encoder.Append(nil, &c.fromPath); err == nil {
			fields[i] = data[lengthSize:]
		}
	}
	return fields
}
