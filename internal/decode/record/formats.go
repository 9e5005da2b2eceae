package record

import (
	"bufio"
	"bytes"
	"path"
	"slices"
	"strings"
)

// fileFormat says how to know and read one of config.Formats.
type fileFormat struct {
	name       string
	extensions []string
	// A binary format has the bytes that its files start with, and a function that
	// sets the reader's Header and Next. The others come by way of startText or startZip.
	magic string
	start func(*File, *Reader, source, Options) error
}

// source is a file's bytes, unpacked.
type source struct {
	*bufio.Reader
	packed bool // so the store cannot give them by offset
}

var formats = []fileFormat{
	{name: "csv", extensions: []string{".csv", ".tsv", ".psv"}},
	{name: "json", extensions: []string{".jsonl", ".ndjson", ".json"}},
	{name: "parquet", extensions: []string{".parquet"}, magic: parquetMagic, start: (*File).startParquetStream},
	{name: "avro", extensions: []string{".avro"}, magic: avroMagic, start: (*File).startAvro},
	{name: "xlsx", extensions: []string{".xlsx"}},
}

// binaryFormat returns the one that is named or, if none is, that a file starts as.
func binaryFormat(named string, head []byte) (fileFormat, bool) {
	for _, f := range formats {
		if f.start != nil && (f.name == named || named == "" && bytes.HasPrefix(head, []byte(f.magic))) {
			return f, true
		}
	}
	return fileFormat{}, false
}

// Known reports whether name has the extension of an archive, or of a format that can be read.
func Known(name string) bool {
	ext := extension(name)
	return ext == ".zip" || slices.ContainsFunc(formats, func(f fileFormat) bool { return slices.Contains(f.extensions, ext) })
}

// IsJSONLines reports whether name promises one JSON record on each line.
func IsJSONLines(name string) bool {
	return extension(name) == ".jsonl" || extension(name) == ".ndjson"
}

// extension returns that of name in lower case, below that of any compression.
func extension(name string) string {
	name = strings.ToLower(name)
	if ext := path.Ext(name); slices.Contains([]string{".gz", ".zst", ".bz2", ".xz", ".snappy"}, ext) {
		name = strings.TrimSuffix(name, ext)
	}
	return path.Ext(name)
}
