package decode

import (
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/value"
)

// hiveNull is what Hive and Spark call the folder of the rows that have no value.
const hiveNull = "__HIVE_DEFAULT_PARTITION__"

// readFromPath gives a from_path column its value, and reports whether the path has one.
func (d *decoder) readFromPath(c *column) bool {
	written, corrected, found := findInPath(c.Column, d.file.Path)
	if found {
		c.inPath = written
		c.fromPath = value.TextCell([]byte(corrected))
	}
	return found
}

func findInPath(c *config.Column, path string) (written, corrected string, found bool) {
	path = strings.TrimPrefix(path, c.PathWithin)
	match := c.FromPath.FindStringSubmatchIndex(path)
	if match == nil {
		return "", "", false
	}
	start, end := max(match[2], 0), max(match[3], 0) // the group may be optional
	written = path[start:end]
	inFolder := !strings.Contains(written, "/") && strings.Contains(path[end:], "/")
	if inFolder && strings.Contains(path[strings.LastIndexByte(path[:start], '/')+1:start], "=") {
		return written, decodeHiveValue(written), true
	}
	return written, written, true
}

// decodeHiveValue decodes the value of a name=value folder. One like 100% was not encoded.
func decodeHiveValue(text string) string {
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
		if c.FromPath == nil || !d.readFromPath(c) || d.isNull(c, &c.fromPath) {
			continue
		}
		if data, err := c.encoder.Append(nil, &c.fromPath); err == nil {
			fields[i] = data[lengthSize:]
		}
	}
	return fields
}
