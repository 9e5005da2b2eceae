package record

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

const (
	parquetMagic = "PAR1" // starts and ends a file
	trailerSize  = 8      // the footer's length and the magic
)

// openParquet opens a file. The format allows a metadata key without a value,
// but parquet-go does not, so such a file gets a footer without its metadata.
func openParquet(content io.ReaderAt, size int64) (*parquet.File, error) {
	options := []parquet.FileOption{parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), parquet.SkipMagicBytes(true)}
	file, err := parquet.OpenFile(content, size, options...)
	if _, ok := errors.AsType[*thrift.MissingField](err); !ok {
		return file, err
	}
	footer, err := leanFooter(content, size)
	if err != nil {
		return nil, err
	}
	return parquet.OpenFile(appended{content, size, footer}, size+int64(len(footer)), options...)
}

// leanMetadata is the part of format.FileMetaData that reading rows takes.
type leanMetadata struct {
	Version   int32                              `thrift:"1,required"`
	Schema    thrift.Slice[format.SchemaElement] `thrift:"2,required"`
	NumRows   int64                              `thrift:"3,required"`
	RowGroups []struct {
		Columns []struct {
			FileOffset int64      `thrift:"2,required"`
			MetaData   leanColumn `thrift:"3,required"`
		} `thrift:"1,required"`
		TotalByteSize int64 `thrift:"2,required"`
		NumRows       int64 `thrift:"3,required"`
	} `thrift:"4,required"`
}

type leanColumn struct {
	Type                  format.Type             `thrift:"1,required"`
	Encoding              []format.Encoding       `thrift:"2,required"`
	PathInSchema          []string                `thrift:"3,required"`
	Codec                 format.CompressionCodec `thrift:"4,required"`
	NumValues             int64                   `thrift:"5,required"`
	TotalUncompressedSize int64                   `thrift:"6,required"`
	TotalCompressedSize   int64                   `thrift:"7,required"`
	DataPageOffset        int64                   `thrift:"9,required"`
	DictionaryPageOffset  int64                   `thrift:"11,optional"`
}

// leanFooter relies on parquet-go having checked the footer's length.
func leanFooter(content io.ReaderAt, size int64) ([]byte, error) {
	trailer := make([]byte, trailerSize)
	if _, err := content.ReadAt(trailer, size-trailerSize); err != nil {
		return nil, err
	}
	footer := make([]byte, binary.LittleEndian.Uint32(trailer))
	if _, err := content.ReadAt(footer, size-trailerSize-int64(len(footer))); err != nil {
		return nil, err
	}
	var metadata leanMetadata
	if err := thrift.Unmarshal(&thrift.CompactProtocol{}, footer, &metadata); err != nil {
		return nil, err
	}
	footer, err := thrift.Marshal(&thrift.CompactProtocol{}, &metadata)
	return append(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), parquetMagic...), err
}

// appended is a file with more bytes after its end. No read spans the join.
type appended struct {
	file io.ReaderAt
	size int64
	more []byte
}

func (a appended) ReadAt(p []byte, offset int64) (int, error) {
	if offset < a.size {
		return a.file.ReadAt(p, offset)
	}
	return bytes.NewReader(a.more).ReadAt(p, offset-a.size)
}
