// Package format splits a file of any supported format into records of cells.
// It tells the formats apart, and leaves each to the package of its name.
// It knows nothing of the table that the records are meant for.
package format

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/orderly/orderly/internal/format/avro"
	"github.com/orderly/orderly/internal/format/input"
	"github.com/orderly/orderly/internal/format/parquet"
	"github.com/orderly/orderly/internal/format/record"
)

// fileFormat says how to know and read one of config.Formats.
type fileFormat struct {
	name       string
	extensions []string
	// A binary format has the bytes that its files start with, and a function
	// that opens one. The others come by way of openText or readZip.
	magic string
	open  func(*input.Input, input.Content, record.Options) (*record.Reader, error)
}

var formats = []fileFormat{
	{name: "csv", extensions: []string{".csv", ".tsv", ".psv"}},
	{name: "json", extensions: []string{".jsonl", ".ndjson", ".json"}},
	{name: "parquet", extensions: []string{".parquet"}, magic: parquet.Magic, open: parquet.Open},
	{name: "avro", extensions: []string{".avro"}, magic: avro.Magic, open: avro.Open},
	{name: "xlsx", extensions: []string{".xlsx"}},
}

// Compressions are the extensions that may follow one of Extensions.
var Compressions = []string{".gz", ".zst", ".bz2", ".xz", ".snappy"}

// Extensions are those of the formats that can be read, and of archives.
var Extensions = func() (all []string) {
	for _, f := range formats {
		all = append(all, f.extensions...)
	}
	return append(all, ".zip")
}()

// binaryFormat returns the binary format that is named or, if no format is, the one whose magic number starts head.
func binaryFormat(named string, head []byte) (fileFormat, bool) {
	for _, f := range formats {
		if f.open == nil {
			continue
		}
		if f.name == named || named == "" && bytes.HasPrefix(head, []byte(f.magic)) {
			return f, true
		}
	}
	return fileFormat{}, false
}

// Known reports whether name has one of Extensions, in any case, plain or compressed.
func Known(name string) bool {
	return !IsEncrypted(name) && slices.Contains(Extensions, extension(name))
}

// IsJSONLines reports whether name promises one JSON record on each line.
func IsJSONLines(name string) bool {
	return extension(name) == ".jsonl" || extension(name) == ".ndjson"
}

// extension returns that of name in lower case, below those of any encryption and compression.
func extension(name string) string {
	name = strings.ToLower(Decrypted(name))
	if ext := path.Ext(name); slices.Contains(Compressions, ext) {
		name = strings.TrimSuffix(name, ext)
	}
	return path.Ext(name)
}
