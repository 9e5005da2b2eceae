package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/orderly/orderly/internal/format/input"
	"github.com/orderly/orderly/internal/format/record"
)

// Magic starts and ends a file.
const Magic = "PAR1"

const (
	trailerSize = 8 // the footer's length and the magic

	maxFooter  = 64 << 20
	footerCost = 128 // bytes of memory for each byte of a footer, at worst
	// maxPaths bounds the full names of all fields, which grow with the square of their depth.
	maxPaths  = 16 << 20
	maxFields = 65_535
)

var (
	errHugeFooter = overLimit("has a footer larger than the limit of 64 MiB")
	errHugeSchema = overLimit("has a schema beyond the limits of 65,535 fields and 16 MiB for their full names")
)

func overLimit(what string) *record.Error {
	return record.ErrorAt(0, "the Parquet file %s; export it as several files, or with fewer columns", what)
}

// footer is the part of format.FileMetaData that reading rows takes.
type footer struct {
	Schema    thrift.Slice[format.SchemaElement] `thrift:"2,required"`
	NumRows   int64                              `thrift:"3,required"`
	RowGroups []rowGroup                         `thrift:"4,required"`
}

type rowGroup struct {
	Columns []struct {
		Chunk chunk `thrift:"3,required"`
	} `thrift:"1,required"`
	NumRows int64 `thrift:"3,required"`
}

type chunk struct {
	Codec                format.CompressionCodec `thrift:"4,required"`
	TotalCompressedSize  int64                   `thrift:"7,required"`
	DataPageOffset       int64                   `thrift:"9,required"`
	DictionaryPageOffset int64                   `thrift:"11,optional"`
}

func readFooter(file *input.File, content io.ReaderAt, size int64) (read footer, err error) {
	trailer := make([]byte, trailerSize)
	if size < trailerSize {
		return read, io.ErrUnexpectedEOF
	}
	if _, err := content.ReadAt(trailer, size-trailerSize); err != nil {
		return read, err
	}
	length := int64(binary.LittleEndian.Uint32(trailer))
	switch {
	case string(trailer[4:]) != Magic:
		return read, errors.New("it does not end in " + Magic + ", as one that is whole and not encrypted does")
	case length > size-trailerSize:
		return read, errors.New("its footer is longer than the file")
	case length > maxFooter:
		return read, errHugeFooter
	}
	if err := file.Reserve(footerCost * length); err != nil {
		return read, err
	}
	data := make([]byte, length)
	if _, err := content.ReadAt(data, size-trailerSize-length); err != nil {
		return read, err
	}
	used, err := decodeThrift(data, &read)
	if err != nil {
		return read, err
	}
	if used < len(data) {
		return read, errors.New("its footer is signed, or has bytes to spare")
	}
	return read, nil
}

// leaves returns the fields that have values, in the order of their chunks.
func (f footer) leaves() (leaves []*format.SchemaElement) {
	for i := range f.Schema {
		if f.Schema[i].Type.Valid {
			leaves = append(leaves, &f.Schema[i])
		}
	}
	return leaves
}

// checkSchema refuses a schema that would cost too much to open, or has a field that parquet-go would read as nulls.
func (f footer) checkSchema() error {
	if len(f.Schema) > maxFields {
		return errHugeSchema
	}
	// The schema is a tree, listed depth first. open has the groups around the element at hand.
	type group struct{ childrenLeft, pathSize int }
	const stringSize = 16
	open := []group{{childrenLeft: math.MaxInt}}
	paths := 0
	for _, element := range f.Schema {
		for open[len(open)-1].childrenLeft == 0 {
			open = open[:len(open)-1]
		}
		parent := &open[len(open)-1]
		parent.childrenLeft--
		pathSize := parent.pathSize + stringSize + len(element.Name)
		paths += pathSize
		if paths > maxPaths {
			return errHugeSchema
		}
		kind := element.Type.V
		isGroup := !element.Type.Valid && element.NumChildren.V > 0
		isUnknown := kind < format.Boolean || kind > format.FixedLenByteArray
		lacksLength := kind == format.FixedLenByteArray && !element.TypeLength.Valid
		switch {
		case isGroup:
			open = append(open, group{int(element.NumChildren.V), pathSize})
		case isUnknown || lacksLength:
			return errors.New("a field has no valid type")
		}
	}
	return nil
}

// decoders has parquet-go open a stand-in for the file: its schema, with one row
// group of endless chunks that are not compressed. Those decode any pages that
// they are given, which lets a pageStream check each one first.
func (f footer) decoders() (*parquet.File, error) {
	if err := f.checkSchema(); err != nil {
		return nil, err
	}
	leaves := len(f.leaves())
	var rows int64
	for _, group := range f.RowGroups {
		rows += group.NumRows
		if group.NumRows < 0 || rows < 0 || len(group.Columns) != leaves {
			return nil, errors.New("a row group does not fit its schema or its count of rows")
		}
	}
	if rows != f.NumRows && f.NumRows != 0 { // some writers leave the total at zero
		return nil, errors.New("its row counts disagree")
	}
	chunks := make([]format.ColumnChunk, leaves)
	for i := range chunks {
		chunks[i].MetaData.TotalCompressedSize = math.MaxInt64
	}
	standIn, err := thrift.Marshal(&compact, &format.FileMetaData{Schema: f.Schema, RowGroups: []format.RowGroup{{Columns: chunks}}})
	if err != nil {
		return nil, err
	}
	standIn = append(binary.LittleEndian.AppendUint32(standIn, uint32(len(standIn))), Magic...)
	return parquet.OpenFile(bytes.NewReader(standIn), int64(len(standIn)),
		parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), parquet.SkipMagicBytes(true))
}
