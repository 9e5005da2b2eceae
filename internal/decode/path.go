package decode

import (
	"fmt"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/format/record"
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

// findInPath returns what a column's from_path matches: as the path spells it, and without Hive's encoding.
func findInPath(c *config.Column, path string) (written, corrected string, found bool) {
	path = strings.TrimPrefix(path, c.PathWithin)
	match := c.FromPath.FindStringSubmatchIndex(path)
	if match == nil {
		return "", "", false
	}
	start, end := max(match[2], 0), max(match[3], 0) // the group may be optional
	written = path[start:end]
	inFolder := !strings.Contains(written, "/") && strings.Contains(path[end:], "/")
	folderStart := strings.LastIndexByte(path[:start], '/') + 1
	if inFolder && strings.Contains(path[folderStart:start], "=") {
		return written, decodeHiveValue(written), true
	}
	return written, written, true
}

// decodeHiveValue decodes the value of a name=value folder. A value that does not decode, such as 100%, stays as it is.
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
	d := newDecoder(table, File{Path: path}, nil)
	fields := make([][]byte, len(table.Columns))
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

// readPath gives the from_path columns their values.
func (d *decoder) readPath() error {
	for i := range d.columns {
		c := &d.columns[i]
		if c.FromPath != nil && !d.readFromPath(c) {
			return &record.Error{Column: c.Name, Reason: c.pathMismatch()}
		}
	}
	return nil
}

// pathMismatch is the reason to reject a file whose path gives a from_path column no value.
func (c *column) pathMismatch() string {
	return fmt.Sprintf("the path does not match `from_path` %s; correct the pattern, or leave the file out with `exclude`", c.FromPath)
}
