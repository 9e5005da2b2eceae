package infer

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/format"
	"github.com/orderly/orderly/internal/format/record"
)

const (
	topLines = 30
	maxText  = 256 << 20
)

var (
	// oddDelimiter finds a delimiter of several symbols, or one that is not tried by default.
	oddDelimiter = regexp.MustCompile(`[,;\t]?[|~^#@*!$%&:\x01\x1f]{2,5}[,;\t]?|\t\|\t|[~^\x01\x1f¦§]`)
	escaped      = regexp.MustCompile(`\\["\\,;|\t']`)
)

// eachLine visits the lines of a text file, unpacked and unsplit, until visit
// returns false. Any fault is left for the reading of its records to report.
func eachLine(file *format.File, read config.Read, visit func(line []byte) bool) {
	read = config.Read{Format: "csv", Encoding: read.Encoding, Member: read.Member, Delimiter: "\x7f", NoHeader: true, NoQuote: true}
	reader, err := file.Open(record.Options{Read: read, Names: []string{"line"}})
	if err != nil {
		return
	}
	defer reader.Close()
	for size := 0; size < maxText; {
		rec, err := reader.Next()
		if err != nil || !visit(rec.Cells[0].Bytes) {
			return
		}
		size += len(rec.Cells[0].Bytes) + 1
	}
}

// findOddDelimiter returns a delimiter such as ~|~ if it splits a line that has
// none of the usual ones, and most of the first lines alike.
func findOddDelimiter(file *format.File, read config.Read) string {
	var lines []string
	eachLine(file, read, func(line []byte) bool {
		lines = append(lines, string(line))
		return len(lines) < topLines
	})
	for _, line := range lines {
		delimiter := oddDelimiter.FindString(line)
		if delimiter == "" || strings.ContainsAny(strings.ReplaceAll(line, delimiter, ""), ",;\t|") {
			continue
		}
		alike := 0
		for _, other := range lines {
			count(&alike, strings.Count(other, delimiter) == strings.Count(line, delimiter))
		}
		// In a row, ||| may be blank fields.
		isHeader := countDates(strings.Split(line, delimiter)) == 0
		splitsAlike := alike == len(lines) || isHeader && most(alike, len(lines))
		if splitsAlike && !strings.HasPrefix(line, delimiter) {
			return delimiter
		}
	}
	return ""
}

// onlyEscapes reports whether every backslash stands before a character that needs
// one. Otherwise `escape` would take it out of C:\temp, or make a line break of \n.
func onlyEscapes(file *format.File, read config.Read) bool {
	only := true
	eachLine(file, read, func(line []byte) bool {
		only = !bytes.Contains(line, []byte(`\`)) || !bytes.Contains(escaped.ReplaceAll(line, nil), []byte(`\`))
		return only
	})
	return only
}
